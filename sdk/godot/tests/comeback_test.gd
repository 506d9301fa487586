extends "suite.gd"
## Restarts, the queue, accounts and changed maps. The spare server has room for two.


func test_a_client_plays_again_after_a_restart() -> void:
	var ada := await join("/spare")
	var id := ada.player_id
	equal(await ada.ask("before"), "before")
	for end: String in ["/stop", "/kill"]:
		ada.story.clear()
		await rig(end)
		await until(func() -> bool: return ada.state != HotbayClient.State.PLAYING)
		await rig("/start")
		var returned := Time.get_ticks_msec()
		await until(func() -> bool: return "joined yard" in ada.story)
		equal(await ada.ask(end), end)
		print("     %s: playing %.1f s after the server's return" % [end, (Time.get_ticks_msec() - returned) / 1000.0])
		var echoes: int = ada.world.player.attributes.get("echoes", 0)
		check(echoes > 0, "what was saved at the stop is kept")
	equal([ada.player_id, ada.ending], [id, null])
	await ada.close()


func test_a_server_that_hangs_is_left_for_another_before_the_request_times_out() -> void:
	var ada := new_player()
	ada.other_urls = [await rig("/url")]
	var paused := await rig("/paused")
	var begun := Time.get_ticks_msec()
	equal(await ada.log_in(paused, HotbayLogin.guest(new_name())), null)
	equal((await ada.account.show()).error, null)
	check(Time.get_ticks_msec() - begun < 1000 * HotbayClient.Fetch.REQUEST_SECONDS, "no request has timed out")
	await ada.close()


func test_a_login_by_token_soon_gives_up_a_paused_node() -> void:
	var paused := await rig("/paused")
	var begun := Time.get_ticks_msec()
	var error := await new_player().log_in(paused, HotbayLogin.token("lasting"))
	equal(error.code, "unreachable")
	check(Time.get_ticks_msec() - begun < 1000 * HotbayClient.Fetch.REQUEST_SECONDS, "it has not waited as other requests do")


func test_a_comeback_that_takes_too_long_ends_with_its_cause_and_its_token_lasts() -> void:
	var ada := await join("/spare")
	await rig("/stop")
	await until(func() -> bool: return ada.state == HotbayClient.State.TRAVELLING)
	ada.skipped_ms += 300_000
	await until(func() -> bool: return ada.ending != null)
	await rig("/start")
	equal(ada.ending.code, "shutdown")

	var next := new_player()
	next.other_urls = [await rig("/spare")]
	equal(await next.log_in(await rig("/shut"), HotbayLogin.token(ada.login_token)), null)
	equal(next.player_id, ada.player_id)
	await next.close()


func test_a_login_waits_in_the_queue_only_if_it_is_told_its_place() -> void:
	var ada := await join("/spare")
	var bob := await join("/spare")
	var cy := new_player()
	var login := HotbayLogin.guest(new_name())
	var full := await cy.log_in(await rig("/spare"), login)
	equal([full.code, full.queue_place], ["full", 1])

	var places: Array[int] = []
	cy.queued.connect(places.append)
	cy.queued.connect(ada.close.unbind(1))
	equal(await cy.log_in(await rig("/spare"), login), null)
	equal(places[0], 1)
	await bob.close()
	await cy.close()


func test_a_guest_becomes_an_account_which_is_changed() -> void:
	var ada := await join()
	var id := ada.player_id
	var named := new_name()
	check((await ada.account.show()).is_guest, "a guest is one")
	check(not (await ada.account.link(HotbayLogin.password(named, "open sesame"))).is_guest, "an account is no guest")
	await until(func() -> bool: return ada.player_name == named and ada.state == HotbayClient.State.PLAYING)
	equal((await ada.account.change_password("open barley", "open wheat")).error.code, "bad_credentials")
	equal((await ada.account.change_password("open sesame", "open wheat")).error, null)
	var linked := await ada.account.link(HotbayLogin.device(named + named), "open wheat")
	for credential in linked.credentials:
		if credential.kind == "device":
			equal((await ada.account.unlink(credential.id, "open wheat")).credentials.size(), 1)
	equal([linked.credentials.size(), (await ada.account.rename(named + "x")).players[id]], [2, named + "x"])
	await until(func() -> bool: return ada.player_name == named + "x" and ada.state == HotbayClient.State.PLAYING)

	var login := HotbayLogin.token(ada.login_token)
	equal((await ada.account.log_out()).error, null)
	equal((await new_player().log_in(await rig("/url"), login)).code, "bad_credentials")


func test_a_changed_map_is_fetched_again() -> void:
	var ada := await join("/spare")
	await until(func() -> bool: return ada.world.predicting)
	check(not ada.world.is_blocked(Vector2i.ZERO), "the corner is free")
	await rig("/wall")
	await until(func() -> bool: return ada.world.map.is_blocked(Vector2i.ZERO) and ada.world.predicting)
	check("refreshed yard" in ada.story, "the view was refreshed")
	await ada.close()


func test_a_client_jumps_off_a_bridge_whose_mesh_is_then_changed() -> void:
	var ada := await join("/bridge")
	var world := ada.world
	var is_at := func(point: Vector3) -> bool: return world.player.position_3d.distance_to(point) < 0.05
	await until(func() -> bool: return world.predicting)
	ada.move_3d(Vector3(0, 4, -11))
	await until(is_at.bind(Vector3(0, 4, -11)))
	ada.move_3d(Vector3(0, 0, -5))
	await until(func() -> bool: return world.player.pose.link == 1 and absf(world.player.pose.height - 2) < 1.9)
	await until(is_at.bind(Vector3(0, 0, -5)))
	await rig("/flatten")
	await until(func() -> bool: return world.map.links.is_empty() and world.predicting and world.player.pose.height == 9)
	ada.move(Vector2(15, 15))
	await until(is_at.bind(Vector3(15, 9, 15)))
	await ada.close()
