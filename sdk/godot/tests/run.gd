extends SceneTree
## Runs the addon's tests for cmd/internal/godottest, which gives: the docs' folder, the rig's URL, and a word that
## the names of the tests to run must have.

const Suite := preload("suite.gd")

const SUITES: Array[String] = ["source", "vectors", "motion", "group", "game", "play", "network", "comeback"]


func _initialize() -> void:
	Engine.max_fps = 200
	_run.call_deferred()


func _run() -> void:
	var arguments := OS.get_cmdline_user_args()
	var passed := 0
	var failed := 0
	for file: String in SUITES:
		var script: GDScript = load("res://tests/%s_test.gd" % file)
		if not script.can_instantiate():
			failed += 1
			continue
		for method: Dictionary in script.get_script_method_list():
			var test: String = method["name"]
			if not test.begins_with("test_") or (arguments.size() > 2 and not test.contains(arguments[2])):
				continue
			var suite: Suite = script.new()
			suite.docs = arguments[0]
			suite.rig_url = arguments[1]
			root.add_child(suite)
			var started := Time.get_ticks_msec()
			await suite.call(test)
			var good := suite.failures == 0 and suite.checks > 0
			print("%s %s (%d ms)" % ["ok  " if good else "FAIL", test, Time.get_ticks_msec() - started])
			passed += 1 if good else 0
			failed += 0 if good else 1
			suite.queue_free()
			await process_frame
	print("%d passed, %d failed" % [passed, failed])
	quit(0 if failed == 0 and passed > 0 else 1)
