<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkCrowd" inherits="Node">
	<brief_description>
		Runs many agents that share a model, each with its own state and noise.
	</brief_description>
	<description>
		Writing an observation asks for an agent to be run. At the end of the physics frame, all those that asked are run in batches. Their actions stay readable until they next run.
		An agent is an id. A [JinkAgent] node stands for one, but a large crowd needs no nodes:
		[codeblock]
		for id in 1000:
		    crowd.add_agent(id)

		# Each frame:
		crowd.observe_all(observations)
		crowd.run()
		var actions := crowd.read_all()
		[/codeblock]
		Below a [JinkScheduler], the crowd keeps to that node's budget. An agent's actions depend only on the model, the seed, its id and its own observations.
		The name of an input or an output may be left out if the model has only one, besides state, noise and constants. [JinkModel] says which arrays they take. A call that fails prints an error, and returns [constant FAILED] or an empty value.
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="add_agent">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Adds an agent whose state is zero. [param id] is 0 or more.
			</description>
		</method>
		<method name="ask">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Asks for a run without writing anything, for a model that has only state and noise.
			</description>
		</method>
		<method name="get_agents">
			<return type="PackedInt64Array" />
			<description>
				All the ids, ascending. This is the order of [method observe_all] and [method read_all].
			</description>
		</method>
		<method name="has_actions">
			<return type="bool" />
			<param index="0" name="id" type="int" />
			<description>
				Whether the agent has run since it was added or reset.
			</description>
		</method>
		<method name="has_agent">
			<return type="bool" />
			<param index="0" name="id" type="int" />
			<description>
				Whether the crowd has this agent.
			</description>
		</method>
		<method name="is_waiting">
			<return type="bool" />
			<param index="0" name="id" type="int" />
			<description>
				Whether the agent has asked, and has not been answered yet.
			</description>
		</method>
		<method name="observe">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<param index="1" name="data" type="Variant" />
			<param index="2" name="input" type="String" default="&quot;&quot;" />
			<param index="3" name="shape" type="PackedInt64Array" default="PackedInt64Array()" />
			<description>
				Writes one input of one agent. The agent is run once it has written all its inputs. Writing again while it waits replaces the observation.
				[param shape] is needed only for an input of which several axes vary.
			</description>
		</method>
		<method name="observe_all">
			<return type="int" enum="Error" />
			<param index="0" name="data" type="Variant" />
			<param index="1" name="input" type="String" default="&quot;&quot;" />
			<description>
				Writes one input of all agents, a row for each in the order of their ids.
			</description>
		</method>
		<method name="read">
			<return type="Variant" />
			<param index="0" name="id" type="int" />
			<param index="1" name="output" type="String" default="&quot;&quot;" />
			<description>
				A packed array with one output of the agent's latest run, or [code]null[/code] after an error. It is an error if the agent has no actions yet.
			</description>
		</method>
		<method name="read_all">
			<return type="Variant" />
			<param index="0" name="output" type="String" default="&quot;&quot;" />
			<description>
				A packed array with one output of all agents, a row for each in the order of their ids. An agent that has no actions yet gets zeros.
			</description>
		</method>
		<method name="remove_agent">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Removes the agent, with its request.
			</description>
		</method>
		<method name="reset_agent">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Zeroes the agent's state and forgets its actions, as for a new episode.
			</description>
		</method>
		<method name="restore">
			<return type="int" enum="Error" />
			<param index="0" name="snapshot" type="PackedByteArray" />
			<description>
				Replaces all the agents by the snapshot's, after which the same calls give the same bits. Nodes are yours to roll back: free a [JinkAgent] that the snapshot lacks, and give one that returns its old id as [member JinkAgent.fixed_id].
			</description>
		</method>
		<method name="restore_agent">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<param index="1" name="snapshot" type="PackedByteArray" />
			<param index="2" name="saved_id" type="int" default="-1" />
			<description>
				Gives the agent the state and actions that [param saved_id] has in a snapshot. By default that is the same id.
			</description>
		</method>
		<method name="run">
			<return type="int" enum="Error" />
			<description>
				Runs every agent that has asked, now and without a budget. If some cannot be answered, all the others are, and the error names one.
			</description>
		</method>
		<method name="save">
			<return type="PackedByteArray" />
			<description>
				A snapshot of every agent's state, actions and request. Equal crowds give equal bytes on every machine. It also fits a retrained model with the same state.
			</description>
		</method>
		<method name="save_agent">
			<return type="PackedByteArray" />
			<param index="0" name="id" type="int" />
			<description>
				A snapshot of one agent.
			</description>
		</method>
		<method name="withdraw">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Takes back the agent's request, if it has one.
			</description>
		</method>
	</methods>
	<members>
		<member name="auto_run" type="bool" setter="set_auto_run" getter="get_auto_run" default="true">
			Calls [method run] after every [method Node._physics_process] of a frame has returned. Below a [JinkScheduler], that node decides instead.
		</member>
		<member name="capacity" type="int" setter="set_capacity" getter="get_capacity" default="1024">
			The most agents, for which memory is reserved. It can change only while there are none.
		</member>
		<member name="model" type="JinkModel" setter="set_model" getter="get_model" default="null">
			When this is replaced, or its file is imported again, the agents keep their state. While there are agents, a model with other inputs is refused with an error, and the old one runs on.
		</member>
		<member name="noise" type="bool" setter="set_noise" getter="get_noise" default="true">
			If [code]false[/code], a policy gives its likeliest action.
		</member>
		<member name="seed" type="int" setter="set_seed" getter="get_seed" default="0">
			With an agent's id and the count of its runs, this decides its random draws. A snapshot does not hold it.
		</member>
	</members>
	<signals>
		<signal name="ran">
			<description>
				Emitted after each automatic run, the crowd's own or its scheduler's.
			</description>
		</signal>
	</signals>
</class>
