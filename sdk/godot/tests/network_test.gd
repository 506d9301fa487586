extends "suite.gd"
## Swaps, outages and hand-overs, against a real server.


func test_a_swap_keeps_the_session_and_loses_no_request() -> void:
	var ada := await join()
	var greet := Messages.GreetMsg.new()
	greet.words = "Hi"
	var texts: Array[String] = []
	while failures == 0 and (texts.is_empty() or not texts[-1].begins_with("Hi again")):
		var answer := await ada.request(greet, INF)
		var greeting: Messages.GreetingMsg = answer.message
		check(greeting != null, "a greeting is answered, and not with %s" % answer.error)
		texts.append(greeting.text)
		if texts.size() == 1:
			await rig("/swap")
	equal(texts[0], "Hi to you too, " + ada.player_name)
	await until(func() -> bool: return ada.world.player.attributes.get("greetings") == texts.size())
	equal(ada.story, ["CONNECTING", "PLAYING", "joined yard"])


func test_nothing_is_lost_or_repeated_in_an_outage_a_change_of_network_or_a_stall() -> void:
	var ada := await join("/relay")
	var outcomes: Array[String] = []
	ada.send(Player.echo("a"))
	await rig("/down")
	@warning_ignore_start("missing_await")
	ada.ask_into(outcomes, "b", 0.05)
	ada.ask_into(outcomes, "patient")
	@warning_ignore_restore("missing_await")
	await until(ada.hurries_to.bind(HotbayClient.State.RESUMING))
	ada.send(Player.echo("c"))
	await rig("/up")
	await until(func() -> bool: return "refreshed yard" in ada.story)

	ada.send(Player.echo("d"))
	ada.network_changed()
	ada.send(Player.echo("e"))
	equal(await ada.ask("f"), "f")
	ada.send(Player.echo("g"))
	ada.skipped_ms += 120_000
	equal(await ada.ask("h"), "h")
	equal([ada.echoes, outcomes], [["a", "b", "c", "d", "e", "g"], ["timeout", "patient"]])
	await until(func() -> bool: return ada.world.player.attributes.get("echoes") == 9)
	equal([ada.story.count("joined yard"), ada.refusals], [1, []])
	check(ada.story.count("RESUMING") >= 3, "each of the three has resumed")


func test_an_outage_that_lasts_times_out_and_names_what_was_lost() -> void:
	var ada := await join("/relay", 0)
	var outcomes: Array[String] = []
	await rig("/down")
	ada.send(Player.echo("lost"))
	@warning_ignore("missing_await")
	ada.ask_into(outcomes, "lost too")
	await until(ada.hurries_to.bind(HotbayClient.State.CLOSED))
	equal([ada.ending.code, ada.refusals, outcomes], ["timeout", ["1 5000 leaving"], ["leaving"]])


func test_a_session_that_the_server_ends_at_once_says_why() -> void:
	var ada := await join()
	ada._connection.session.transmit([0])
	var error: HotbayError = await ada.closed
	equal(error.code, "protocol")


func test_listeners_may_log_in_again_and_remove_the_client() -> void:
	var url := await rig("/url")
	var ada := await join()
	ada.send(Probe.KickMsg.new())
	await ada.closed
	equal(await ada.log_in(url, HotbayLogin.guest(new_name())), null)
	var outcomes: Array[String] = []
	ada.message_received.connect(remove_child.bind(ada).unbind(2))
	ada.send(Player.echo("the last"))
	@warning_ignore("missing_await")
	ada.ask_into(outcomes, "open")
	await until(func() -> bool: return outcomes.size() == 1)
	check(outcomes[0] in ["leaving", "unanswered"], "the open request has failed")
	equal([ada.state, ada.ending.code], [HotbayClient.State.CLOSED, "kicked"])
	ada.queue_free()


func test_more_than_the_servers_backlog_flows_while_the_tree_is_paused() -> void:
	var ada := await join()
	var payload := PackedByteArray()
	payload.resize(65_000)
	get_tree().paused = true
	for i: int in 30:
		equal((await ada.request_bytes(Probe.EchoMsg.ID, payload, INF)).payload.size(), payload.size())
	get_tree().paused = false


func test_tls_with_a_private_certificate_under_a_proxys_path() -> void:
	var certificate := X509Certificate.new()
	certificate.load_from_string(await rig("/certificate"))
	var ada := new_player()
	ada.tls_options = TLSOptions.client(certificate)
	equal(await ada.log_in(await rig("/tls"), HotbayLogin.guest(new_name())), null)
	equal(await ada.ask("sealed"), "sealed")
	await until(func() -> bool: return ada.world.map != null)


func test_a_player_goes_to_a_mirror_through_an_outage_and_comes_home() -> void:
	var ada := await join("/relay")
	var id := ada.player_id
	ada.state_changed.connect(func(state: HotbayClient.State) -> void:
		if state == HotbayClient.State.TRAVELLING:
			equal(ada.send(Player.echo("on the way")), 1))
	ada.send(Probe.SignUpMsg.new())
	await until(func() -> bool: return "joined pit" in ada.story and ada.world.predicting)
	equal([ada.on_mirror, ada.world.player.realm, ada.player_id, ada.world.map.name], [true, "godot", id, "pit"])
	check("matching" in ada.story or "matched" in ada.story, "the ticket was followed")

	await rig("/down")
	await until(ada.hurries_to.bind(HotbayClient.State.RESUMING))
	await rig("/up")
	equal(await ada.ask("on the mirror"), "on the mirror")
	ada.send(Probe.GoHomeMsg.new())
	await until(func() -> bool: return ada.story.count("joined yard") == 2 and ada.world.predicting)
	equal(await ada.ask("at home"), "at home")
	equal([ada.on_mirror, ada.player_id, ada.world.map.name, ada.echoes], [false, id, "yard", ["on the way", "on the way"]])


func test_a_player_whose_home_token_is_refused_comes_home_by_their_login_token() -> void:
	var ada := new_player()
	equal(await ada.log_in(await rig("/url"), HotbayLogin.register(new_name(), "open sesame")), null)
	var id := ada.player_id
	ada.send(Probe.SignUpMsg.new())
	await until(func() -> bool: return "joined pit" in ada.story)
	ada._connection._traveller._home_token = "stale"
	ada.send(Probe.GoHomeMsg.new())
	await until(func() -> bool: return ada.story.count("joined yard") == 2)
	equal([ada.on_mirror, ada.player_id], [false, id])
