using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    /// <summary>
    /// Agents that share one model, each with its own state and noise. Each frame, write the observations of those that
    /// should think, run, and read their actions. Calls from several threads take turns. Only the constructor,
    /// <see cref="Reload"/> and <see cref="Save()"/> allocate. jink/agents.h states each call's contract in full.
    /// </summary>
    public sealed unsafe partial class Crowd : IDisposable
    {
        /// <param name="model">It may be disposed before the crowd.</param>
        /// <param name="capacity">The most agents, for which all the memory is reserved now.</param>
        /// <param name="seed">With an agent's id and tick, it keys that agent's noise and sampling.</param>
        /// <param name="noiseOff">Gives each policy's likeliest action.</param>
        /// <param name="strategy">How plans cover the agents that run together.</param>
        /// <param name="maxBatchRows">The most agents that run together. 0 stands for the default.</param>
        public Crowd(
            Model model, int capacity, ulong seed = 0, bool noiseOff = false, Strategy strategy = Strategy.Split,
            uint maxBatchRows = 0)
        {
            NativeHandle parent = Model.HandleOf(model);
            var options = new jink_crowd_options
            {
                seed = seed,
                noise_off = noiseOff.ToByte(),
                strategy = strategy,
                max_batch_rows = maxBatchRows,
            };
            jink_crowd_create(parent, (nuint)capacity, options, out IntPtr crowd, out var error).Check(error);
            Handle = new NativeHandle(nameof(Crowd), crowd, jink_crowd_destroy, parent);
            Model = model;
            Capacity = capacity;
        }

        public Model Model { get; private set; }
        public int Capacity { get; }

        /// <summary>How many agents there are.</summary>
        public int Count => (int)Describe().agents;

        /// <summary>How many requests have not been answered yet.</summary>
        public int Waiting => (int)Describe().waiting;

        /// <summary>The scheduler that it has been added to.</summary>
        // Destroying a scheduler touches its crowds, so this also keeps the finalizer away while the crowd is in use.
        public Scheduler? Scheduler { get; internal set; }

        /// <summary>Lock it during each call, since the C API allows one thread at a time.</summary>
        internal NativeHandle Handle { get; }

        /// <summary>Applies to the runs that start from now on. A snapshot does not hold these two settings.</summary>
        public void SetNoise(ulong seed, bool noiseOff)
        {
            lock (Handle) jink_crowd_set_noise(Handle.Live, seed, noiseOff.ToByte());
        }

        /// <summary>
        /// Swaps in a model with the same inputs, and keeps every agent's state, actions and request. The outputs may
        /// differ, so find their indices again. After a refusal the old model runs on.
        /// </summary>
        public void Reload(Model model)
        {
            lock (Handle)
            {
                NativeHandle next = Model.HandleOf(model);
                jink_crowd_reload(Handle.Live, next, out var error).Check(error);
                Handle.SetParent(next);
                Model = model;
            }
        }

        /// <summary>Any value is an id. A new agent's state and tick are zero.</summary>
        public void Add(ulong id)
        {
            lock (Handle) jink_crowd_add(Handle.Live, id, out var error).Check(error);
        }

        public void Remove(ulong id)
        {
            lock (Handle) jink_crowd_remove(Handle.Live, id, out var error).Check(error);
        }

        public bool Contains(ulong id)
        {
            lock (Handle) return jink_crowd_describe_agent(Handle.Live, id, out _, out _) == Status.Ok;
        }

        /// <summary>Zeroes the agent's state and forgets its actions, as for a new episode.</summary>
        public void Reset(ulong id)
        {
            lock (Handle) jink_crowd_reset(Handle.Live, id, out var error).Check(error);
        }

        public void ResetAll()
        {
            lock (Handle) jink_crowd_reset_all(Handle.Live);
        }

        /// <summary>Takes a decoder's cache back to its first tokens. See docs/decoders.md.</summary>
        public void TruncateCache(ulong id, int tokens)
        {
            if (tokens < 0) throw new JinkException(Status.Argument, $"a cache cannot hold {tokens} tokens");
            lock (Handle) jink_crowd_truncate_cache(Handle.Live, id, (nuint)tokens, out var error).Check(error);
        }

        /// <summary>Gives one agent another's state, as when many characters share a prompt.</summary>
        public void CopyState(ulong from, ulong to)
        {
            lock (Handle) jink_crowd_copy_state(Handle.Live, from, to, out var error).Check(error);
        }

        /// <summary>Writes the agents' ids, ascending, and returns how many there are.</summary>
        public int ListAgents(Span<ulong> ids)
        {
            lock (Handle)
            {
                int count;
                fixed (ulong* first = ids) count = (int)jink_crowd_list(Handle.Live, first, (nuint)ids.Length);
                if (count <= ids.Length) return count;
                throw new JinkException(Status.Argument, $"there are {count} agents, and room for {ids.Length} ids");
            }
        }

        public AgentInfo DescribeAgent(ulong id)
        {
            lock (Handle)
            {
                jink_crowd_describe_agent(Handle.Live, id, out jink_agent_info agent, out var error).Check(error);
                return new AgentInfo(agent);
            }
        }

        /// <summary>Also takes the crowd off its scheduler.</summary>
        public void Dispose()
        {
            Scheduler?.Release(this);
            Handle.Dispose();
        }

        private jink_crowd_info Describe()
        {
            lock (Handle)
            {
                jink_crowd_describe(Handle.Live, out jink_crowd_info info);
                return info;
            }
        }
    }

    /// <summary>Where one agent stands.</summary>
    public readonly struct AgentInfo
    {
        internal AgentInfo(in jink_agent_info agent)
        {
            Tick = agent.tick;
            IsWaiting = agent.waiting != 0;
            HasActions = agent.has_actions != 0;
            Status = agent.status;
        }

        /// <summary>How often the agent has run.</summary>
        public ulong Tick { get; }

        /// <summary>It has asked, and has not been answered yet.</summary>
        public bool IsWaiting { get; }

        public bool HasActions { get; }

        /// <summary>Unwritten while it lacks an observation. Otherwise Ok, or why its last run failed.</summary>
        public Status Status { get; }
    }
}
