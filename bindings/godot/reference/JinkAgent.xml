<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkAgent" inherits="Node">
	<brief_description>
		One agent of a [JinkCrowd].
	</brief_description>
	<description>
		Add this to a character's scene. All agents of a crowd are run together at the end of the physics frame, so an action answers the observation of an earlier frame. To act in the same frame, read in a handler of [signal JinkCrowd.ran].
		[codeblock]
		func _physics_process(_delta):
		    if $Brain.has_actions():
		        steer($Brain.read())
		    $Brain.observe(sense())
		[/codeblock]
		The agent joins its crowd when it first enters the tree or is used. It keeps its state until it is freed, also outside the tree.
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="get_id">
			<return type="int" />
			<description>
				The agent's id in its crowd.
			</description>
		</method>
		<method name="has_actions">
			<return type="bool" />
			<description>
				Whether [method read] has anything to give.
			</description>
		</method>
		<method name="is_waiting">
			<return type="bool" />
			<description>
				Whether the agent has asked, and has not been answered yet.
			</description>
		</method>
		<method name="observe">
			<return type="int" enum="Error" />
			<param index="0" name="data" type="Variant" />
			<param index="1" name="input" type="String" default="&quot;&quot;" />
			<param index="2" name="shape" type="PackedInt64Array" default="PackedInt64Array()" />
			<description>
				Writes an input, and so asks to be run. See [method JinkCrowd.observe].
			</description>
		</method>
		<method name="read">
			<return type="Variant" />
			<param index="0" name="output" type="String" default="&quot;&quot;" />
			<description>
				A packed array with an output of the latest run. See [method JinkCrowd.read].
			</description>
		</method>
		<method name="reset">
			<return type="int" enum="Error" />
			<description>
				Zeroes the state and forgets the actions, as for a new episode.
			</description>
		</method>
		<method name="restore">
			<return type="int" enum="Error" />
			<param index="0" name="snapshot" type="PackedByteArray" />
			<param index="1" name="saved_id" type="int" default="-1" />
			<description>
				Takes the state and actions that [param saved_id] has in a snapshot. By default that is this agent's id.
			</description>
		</method>
		<method name="save">
			<return type="PackedByteArray" />
			<description>
				A snapshot of this agent's state and actions.
			</description>
		</method>
	</methods>
	<members>
		<member name="crowd" type="JinkCrowd" setter="set_crowd" getter="get_crowd" default="null">
			By default, the nearest crowd above this node. An agent that changes its crowd starts afresh.
		</member>
		<member name="fixed_id" type="int" setter="set_fixed_id" getter="get_fixed_id" default="-1">
			The id to take. With -1 the crowd gives the next one that is free. Set it for save games, rollback and lockstep, since ids key both snapshots and noise. If the crowd has that id already, as after [method JinkCrowd.restore], this node takes the agent over.
		</member>
	</members>
</class>
