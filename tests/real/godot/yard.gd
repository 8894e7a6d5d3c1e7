# A box turns until the game is ended. Now and then the script works for a whole frame, or gives
# the box a shader that the driver has never seen, and prints the cause and the frame's number.
extends Spatial

const PERIOD = 80
const WORK_MS = 150

var box = MeshInstance.new()


func _ready():
	var camera = Camera.new()
	camera.translation.z = 5
	box.mesh = CubeMesh.new()
	for node in [camera, box, DirectionalLight.new()]:
		add_child(node)


func work():
	var end = OS.get_ticks_msec() + WORK_MS
	while OS.get_ticks_msec() < end:
		for step in 1000:
			box.rotate_x(0.001)


func repaint(stripes):
	var material = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = """shader_type spatial;
		void fragment() { ALBEDO = vec3(fract(UV * %d.0), 0.5); }""" % stripes
	box.material_override = material


func _process(delta):
	var frame = Engine.get_frames_drawn()
	box.rotate_y(delta)
	if frame >= PERIOD and frame % PERIOD == 0:
		work()
		printerr("planted cpu ", frame)
	elif frame >= PERIOD and frame % PERIOD == PERIOD / 2:
		repaint(frame)
		printerr("planted compile ", frame)
