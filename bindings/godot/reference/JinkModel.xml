<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkModel" inherits="Resource">
	<brief_description>
		A neural network, cooked and ready to run.
	</brief_description>
	<description>
		An imported [code].onnx[/code], [code].crvo[/code] or [code].jink[/code] file loads as this resource. Run it directly, or give it to a [JinkCrowd], which keeps state for each agent.
		[codeblock]
		var policy: JinkModel = preload("res://policy.onnx")
		var actions := policy.run(observation)
		[/codeblock]
		Tensors are flat and row-major. The types [code]f32[/code], [code]f64[/code], [code]i32[/code] and [code]i64[/code] are held in the packed array of that type, and all others as their bytes in a [PackedByteArray]. An [code]f32[/code] input also takes an [Array] of numbers.
		A call that fails prints an error, and returns an empty value. Any thread may run a model. Runs of one resource take turns, so give each thread a [method Resource.duplicate] to run side by side.
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="get_fingerprint">
			<return type="String" />
			<description>
				Equal fingerprints give equal bits on every machine. Compare them before a lockstep match.
			</description>
		</method>
		<method name="get_inputs">
			<return type="Array" />
			<description>
				A [Dictionary] for each input: its [code]name[/code] and [code]type[/code], the [code]shape[/code] and [code]size[/code] of one row, and whether it is [code]state[/code], is [code]noise[/code] or [code]varies[/code]. The shape and size of one that varies are its largest.
			</description>
		</method>
		<method name="get_metadata">
			<return type="Dictionary" />
			<description>
				The source's metadata, as texts by name.
			</description>
		</method>
		<method name="get_outputs">
			<return type="Array" />
			<description>
				As [method get_inputs], for the outputs.
			</description>
		</method>
		<method name="get_work">
			<return type="int" />
			<description>
				The most that one row costs, in the units of [member JinkScheduler.budget_work].
			</description>
		</method>
		<method name="is_loaded">
			<return type="bool" />
			<description>
				Whether [member cooked] has been set.
			</description>
		</method>
		<method name="run">
			<return type="PackedFloat32Array" />
			<param index="0" name="input" type="Variant" />
			<param index="1" name="output" type="String" default="&quot;&quot;" />
			<description>
				Runs a model that has one input besides its state and noise. [param input] holds any number of rows, one after another, and so does the result. [param output] may be left out if the model has only one that changes from row to row and is not state.
				State starts at zero in each call. To carry it over, use a [JinkCrowd] or [method run_named].
			</description>
		</method>
		<method name="run_named">
			<return type="Dictionary" />
			<param index="0" name="inputs" type="Dictionary" />
			<param index="1" name="shapes" type="Dictionary" default="{}" />
			<description>
				Runs any model on arrays by name, and returns all its outputs by name. State that is left out is zero, and noise that is left out is drawn.
				A model whose sizes vary runs one row in each call. Where one axis of an input varies, the array's size decides it. Where several do, give that row's shape in [param shapes], as in [code]{"image": [1, 3, 40, 60]}[/code].
			</description>
		</method>
		<method name="set_noise">
			<return type="int" enum="Error" />
			<param index="0" name="enabled" type="bool" />
			<param index="1" name="seed" type="int" default="0" />
			<description>
				Starts the random draws of [method run] and [method run_named] again from [param seed]. Without noise, a policy gives its likeliest action. A [JinkCrowd] has settings of its own.
			</description>
		</method>
	</methods>
	<members>
		<member name="cooked" type="PackedByteArray" setter="set_cooked" getter="get_cooked" default="PackedByteArray()">
			The bytes of a [code].jink[/code] file. Setting them replaces the model for all its users, and emits [signal Resource.changed]. Damaged bytes are refused, and the old model stays.
		</member>
	</members>
</class>
