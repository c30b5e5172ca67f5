<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkCook" inherits="RefCounted">
	<brief_description>
		Turns an ONNX or NNEF file into a [JinkModel].
	</brief_description>
	<description>
		The importer uses this class, and so can your own tools. It exists in the editor, and not in an exported game.
		[codeblock]
		var model := JinkCook.new().cook("res://amplifier.onnx", {"stream": "time=64"})
		[/codeblock]
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="cook">
			<return type="JinkModel" />
			<param index="0" name="path" type="String" />
			<param index="1" name="options" type="Dictionary" default="{}" />
			<description>
				[param options] are those of the Import dock. A refusal prints an error that names the cause, and returns [code]null[/code].
			</description>
		</method>
		<method name="get_notes">
			<return type="String" />
			<description>
				What the latest cook chose by itself, and the errors that it measured.
			</description>
		</method>
	</methods>
</class>
