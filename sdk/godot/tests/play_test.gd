extends "suite.gd"
## Logins, messages and the world, against a real server.


func test_what_is_sent_before_the_login_and_before_close_is_answered() -> void:
	var url := await rig("/url")
	var ada := new_player()
	@warning_ignore("missing_await")
	ada.log_in(url + "/", HotbayLogin.guest("Zoë"))
	equal(ada.send(Player.echo("early")), 1)
	await ada.world.joined
	equal([ada.world.player.player_id, ada.world.player.name, ada.player_name], [ada.player_id, "Zoë", "Zoë"])
	ada.send_bytes(5999)
	ada.send(Player.echo("late"))
	await ada.close()
	equal([ada.echoes, ada.refusals, ada.ending.code], [["early", "late"], ["2 5999 unknown"], "bye"])
	equal(ada.story, ["CONNECTING", "PLAYING", "joined yard", "CLOSING", "CLOSED"])
	equal(await ada.ask("too late"), "bad_call")

	equal(await ada.log_in(url, HotbayLogin.guest("Zoë")), null)
	equal(ada.world.player.attributes["echoes"], 2)


func test_logins_fail_with_their_causes() -> void:
	var url := await rig("/url")
	var account := new_name()
	var first := new_player()
	var other := new_player()
	equal(await first.log_in(url, HotbayLogin.register(account, "open sesame")), null)
	equal((await first.log_in(url, HotbayLogin.guest("twice"))).code, "bad_call")
	equal((await other.log_in(url, HotbayLogin.password(account, "open barley"))).code, "bad_credentials")
	equal((await other.log_in(url.trim_prefix("http://"), HotbayLogin.guest("ada"))).code, "bad_url")
	equal((await other.log_in(rig_url, HotbayLogin.guest("ada"))).code, "unreachable")
	equal((await other.log_in(await rig("/shut"), HotbayLogin.guest("ada"))).code, "unreachable")
	other.build = 6
	equal((await other.log_in(url, HotbayLogin.guest("ada"))).code, "bad_build")
	other.build = 7
	equal(await other.log_in(url, HotbayLogin.password(account, "open sesame")), null)
	await until(func() -> bool: return first.ending != null)
	equal([first.ending.code, other.player_id], ["replaced", first.player_id])
	other.send_bytes(Probe.KickMsg.ID, "enough".to_utf8_buffer())
	var kick: HotbayError = await other.closed
	equal(str(kick), "enough (kicked)")


func test_each_request_in_flight_gets_its_own_answer_or_refusal() -> void:
	var ada := await join()
	var outcomes: Array[String] = []
	var texts: Array[String] = []
	for n: int in 30:
		texts.append(str(n) + "é".repeat(30_000 if n % 10 == 0 else 1))
		@warning_ignore("missing_await")
		ada.ask_into(outcomes, texts[n])
	var veto := (await ada.request(Messages.GreetMsg.new(), INF)).error
	equal([veto.code, veto.reason, veto.refused], ["by_module", "say something", true])
	equal(veto.game_code, Messages.RefusalEnum.NO_WORDS)
	await until(func() -> bool: return outcomes.size() == 30)
	check(outcomes == texts, "each has its own answer")
	var silent := await ada.request(Probe.WarpMsg.new(), INF)
	equal([silent.error, silent.id, silent.message], [null, 0, null])
	equal((await ada.request(Probe.WhereMsg.new(), INF)).error.code, "bad_answer")
	equal([ada.echoes, ada.refusals], [[], []])


func test_bad_calls_send_nothing_and_a_bad_payload_is_reported() -> void:
	var ada := await join()
	var large := PackedByteArray()
	large.resize(HotbayClient.MAX_PAYLOAD + 1)
	var numbers: Array[int] = [
		ada.send(Probe.EchoedMsg.new()), ada.send(Probe.EchoMsg), ada.send(self), ada.send(null), ada.send_bytes(1 << 16),
		ada.send_bytes(Probe.EchoMsg.ID, large), ada.steer(NAN), ada.move(Vector2.INF),
		ada.send_dash(Probe.DashMsg.new(), 0, 1, 0),
	]
	equal(numbers.max(), 0)
	equal(ada.send_bytes(Probe.EchoMsg.ID, [0xff]), 1)
	equal(await ada.undecodable, [Probe.EchoedMsg.ID, PackedByteArray([0xff])])


func test_latest_messages_go_both_ways() -> void:
	var ada := await join()
	var bob := await join()
	await until(func() -> bool: return bob.world.entities.has(ada.world.player.id))
	var aim := Probe.AimMsg.new()
	aim.angle = 1.5
	equal(ada.send(aim), 0)
	var heard: Array = await bob.on_latest(Probe.AimMsg)
	var aimed: Probe.AimMsg = heard[0]
	equal([aimed.angle, heard[1]], [1.5, ada.world.player.id])

	var id := ada.world.player.id
	ada.free()
	await until(func() -> bool: return not bob.world.entities.has(id))


func test_the_worlds_signals_follow_entities_attributes_and_cells() -> void:
	var ada := await join()
	var news: Array[String] = []
	var note := func(entity: HotbayEntity, what: String) -> void:
		if entity.type == "sheep":
			news.append(what)
	ada.world.entity_entered.connect(func(e: HotbayEntity) -> void: note.call(e, "entered at %s" % e.position))
	ada.world.entity_left.connect(note.bind("left"))
	ada.world.entity_moved.connect(func(e: HotbayEntity, _number: int) -> void: note.call(e, "moved to %s" % e.path))
	ada.world.attribute_changed.connect(func(e: HotbayEntity, attribute: String, key: String) -> void:
		note.call(e, attribute + "/" + key))
	ada.send(Probe.HerdMsg.new())
	equal(await ada.world.cell_changed, [Vector2i(11, 9), true])
	await until(func() -> bool: return news.size() == 1)
	var sheep: HotbayEntity = ada.world.entities.values().filter(func(e: HotbayEntity) -> bool: return e.type == "sheep")[0]
	equal(sheep.attributes, {
		"count": -9223372036854775807 - 1, "brand": PackedByteArray([0, 255]), "fleece": {"a": 1.5, "b": "très"},
	})
	equal([sheep.kind, sheep.radius], [HotbayEntity.Kind.NPC, 0.5])

	ada.send(Probe.HerdMsg.new())
	await until(func() -> bool: return sheep.position == Vector2(9.5, 1.5) and ada.world.map != null)
	equal(sheep.attributes["fleece"], {"b": "très"})
	ada.send(Probe.HerdMsg.new())
	await until(func() -> bool: return "left" in news)
	news.sort()
	equal(news, ["entered at (8.5, 1.5)", "fleece/a", "left", "moved to [(9.5, 1.5)]"])
	var cells: Array[Vector2i] = [Vector2i(11, 9), Vector2i(5, 3), Vector2i(3, 5), Vector2i(-1, 0)]
	equal(cells.map(ada.world.is_blocked), [true, true, false, true])
	equal([ada.world.map.zones[0].name, ada.world.map.zones[0].bounds], ["pen", Rect2(8, 1, 2, 1)])


func test_steering_and_a_dash_are_predicted_as_the_server_then_moves() -> void:
	var ada := await join()
	ada.send(Probe.WarpMsg.new())
	await until(func() -> bool: return ada.world.predicting and ada.round_trip > 0)
	near(ada.server_time(), Time.get_unix_time_from_system(), 5 + ada.round_trip)
	await _rests(ada, Vector2(2.5, 3.5))

	# No frame comes between an input and the check after it, so only the prediction can have moved the player.
	ada.steer(0)
	check(ada.world.player.pose.moving, "a steer is predicted")
	await _rests(ada, Vector2(4.875, 3.5))
	ada.move(Vector2(2.5, 6.5))
	check(ada.world.player.pose.moving, "a clear walk is predicted")
	await _rests(ada, Vector2(2.5, 6.5))
	ada.send_dash(Probe.DashMsg.new(), 0, 3, 18)
	check(ada.world.player.pose.moving, "a dash is predicted")
	await _rests(ada, Vector2(5.5, 6.5))

	# A greeting without words is vetoed, so the player is drawn back.
	ada.send_dash(Messages.GreetMsg.new(), 0, 3, 18)
	await ada.refused
	await _rests(ada, Vector2(5.5, 6.5))


func test_the_server_looks_back_to_what_was_drawn() -> void:
	var ada := await join()
	ada.send(Probe.WarpMsg.new())
	await until(func() -> bool: return ada.world.predicting and ada.world.player.position == Vector2(2.5, 3.5))
	# The server has not been told of this blend, so only the moment can give it the position.
	ada.world._screen.prediction.blend_from(Vector2(2.75, 3.5), INF)
	ada.world._advance(ada._now_ms())
	equal(ada.world.player.position, Vector2(2.75, 3.5))
	equal((await ada.request_bytes(Probe.WhereMsg.ID, [], INF)).payload.get_string_from_utf8(), "2.5 3.5, seen at 2.75 3.5")


func _rests(player: Player, at: Vector2) -> void:
	await until(func() -> bool:
		var own := player.world.player
		var told := own.pose_at(player.world.tick)
		return told.position == at and not told.moving and not own.pose.moving and own.position.distance_to(at) < 1e-3)
