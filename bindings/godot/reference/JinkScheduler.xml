<?xml version="1.0" encoding="UTF-8" ?>
<class name="JinkScheduler" inherits="Node">
	<brief_description>
		Shares a budget for each frame between the crowds below it.
	</brief_description>
	<description>
		Runs every [JinkCrowd] that has this as its nearest scheduler above it. The requests that have waited longest go first. Those that do not fit wait for the next frame, and their agents keep their old actions. A run that is too large for one frame pauses, and goes on later.
	</description>
	<tutorials>
	</tutorials>
	<methods>
		<method name="get_last_frame">
			<return type="Dictionary" />
			<description>
				How many requests the latest run [code]answered[/code], left [code]waiting[/code] and [code]failed[/code] to answer, and the [code]work[/code] that it did.
			</description>
		</method>
		<method name="run">
			<return type="int" enum="Error" />
			<description>
				Spends one frame's budget now. Requests that are left waiting are not an error.
			</description>
		</method>
	</methods>
	<members>
		<member name="auto_run" type="bool" setter="set_auto_run" getter="get_auto_run" default="true">
			Calls [method run] after every [method Node._physics_process] of a frame has returned.
		</member>
		<member name="budget_usec" type="int" setter="set_budget_usec" getter="get_budget_usec" default="1000">
			The time for each run, in microseconds.
		</member>
		<member name="budget_work" type="int" setter="set_budget_work" getter="get_budget_work" default="0">
			If above 0, this replaces [member budget_usec] by units of work. Every machine then answers the same requests in the same frames, as lockstep and rollback need. See [method JinkModel.get_work].
		</member>
		<member name="threads" type="int" setter="set_threads" getter="get_threads" default="1">
			How many threads share a run, counting the caller. It changes no result.
		</member>
	</members>
	<signals>
		<signal name="ran">
			<description>
				Emitted after each automatic run.
			</description>
		</signal>
	</signals>
</class>
