extends SceneTree

const Types := preload("messages/messages.gd")
const Attributes := preload("messages/attributes.gd")


func _init() -> void:
	var results := PackedStringArray([_written().encode().hex_encode()])
	for line: String in FileAccess.get_file_as_string("res://trials.txt").trim_suffix("\n").split("\n"):
		var zoo := Types.ZooMsg.decode(line.hex_decode())
		results.append("!" if zoo == null else zoo.encode().hex_encode())
	FileAccess.open("res://results.txt", FileAccess.WRITE).store_string("\n".join(results) + "\n")

	var owls := _written().cage.encode()
	var keeper := Attributes.KeeperAttrs.new({"coins": 5, "zoo.fed": 1, "home": owls, "cages": {"7": owls}})
	if [keeper.coins, keeper.fed, keeper.home.label, keeper.cages[7].label, keeper.motto] != [5, true, "owls", "owls", ""]:
		push_error("the attributes are read wrongly")


func _written() -> Types.ZooMsg:
	var zoo := Types.ZooMsg.new()
	zoo.one_double = -1.5
	zoo.one_float = 0.25
	zoo.one_int32 = -3
	zoo.one_int64 = -9007199254740993
	zoo.one_uint32 = 4294967295
	zoo.one_uint64 = -1
	zoo.one_sint32 = -7
	zoo.one_sint64 = -8
	zoo.one_fixed32 = 4000000000
	zoo.one_fixed64 = 10
	zoo.one_sfixed32 = -11
	zoo.one_sfixed64 = -12
	zoo.one_bool = true
	zoo.one_string = "é🦉"
	zoo.one_bytes = PackedByteArray([0, 255])
	zoo.colour = Types.ZooColourEnum.INFRARED
	zoo.cage = Types.ZooCageMsg.new()
	zoo.cage.label = "owls"
	zoo.cage.animal_ids = [1, 300]
	zoo.maybe_int32 = 0
	zoo.by_string["a"] = Types.ZooCageMsg.new()
	zoo.by_string["a"].label = "b"
	zoo.word = ""
	return zoo
