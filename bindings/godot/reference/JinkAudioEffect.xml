<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkAudioEffect" inherits="AudioEffect">
	<brief_description>
		Runs a streaming model on an audio bus.
	</brief_description>
	<description>
		The model turns a block of mono [code]f32[/code] samples into as many, at the project's mix rate. Left and right each have their own state. For a model that was trained on whole signals, set the Import dock's [code]stream[/code] to its time dimension and a block size, as in [code]time=64[/code].
		The sound comes out [method get_latency_frames] late. Without a model it goes through unchanged.
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="get_latency_frames">
			<return type="int" />
			<description>
				The size of a block, plus how far the model looks ahead.
			</description>
		</method>
		<method name="restart">
			<return type="int" enum="Error" />
			<description>
				Starts again from zero state. This happens by itself when the model changes.
			</description>
		</method>
	</methods>
	<members>
		<member name="model" type="JinkModel" setter="set_model" getter="get_model" default="null">
			One that does not suit an effect is refused with an error, and the old one plays on.
		</member>
	</members>
</class>
