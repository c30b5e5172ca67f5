<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkAudioEffectInstance" inherits="AudioEffectInstance">
	<brief_description>
		A [JinkAudioEffect] at work on a bus.
	</brief_description>
	<description>
		The audio server makes one for each pair of channels. Scripts have no use for it.
	</description>
	<tutorials>
	</tutorials>
</class>
