@tool
extends EditorPlugin

var _importer: EditorImportPlugin
var _exporter: EditorExportPlugin


func _enter_tree() -> void:
	# The two scripts name the library's classes, so without it they would fail with errors that hide the cause.
	if not ClassDB.class_exists(&"JinkCook"):
		push_error(
			"Jink's library did not load. Unpack the whole add-on, with addons/jink/bin, and reload the project."
		)
		return
	_importer = (load("res://addons/jink/editor/importer.gd") as GDScript).new()
	_exporter = (load("res://addons/jink/editor/exporter.gd") as GDScript).new()
	add_import_plugin(_importer)
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	if _importer:
		remove_import_plugin(_importer)
		remove_export_plugin(_exporter)
	_importer = null
	_exporter = null
