using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    /// <summary>
    /// Other threads to run on. A pool serves any number of models and threads at once, and never changes an output
    /// bit. docs/latency.md says how to choose its settings.
    /// </summary>
    public sealed class Pool : IDisposable
    {
        /// <param name="threads">Counts the caller, so 2 starts one worker. 0 chooses by the machine's cores.</param>
        /// <param name="policy">What a worker does between requests.</param>
        public Pool(int threads = 0, WaitPolicy policy = WaitPolicy.Paced)
        {
            Library.RequireRuntime();
            var options = new jink_pool_options { threads = (uint)threads, wait = { policy = policy } };
            jink_pool_create(options, out IntPtr pool, out var error).Check(error);
            Handle = new NativeHandle(nameof(Pool), pool, jink_pool_destroy);
        }

        public PoolStats Stats
        {
            get
            {
                jink_pool_describe(Handle.Live, out jink_pool_stats stats);
                return new PoolStats(stats);
            }
        }

        internal NativeHandle Handle { get; }

        /// <summary>
        /// Takes effect at once. The two numbers are those of jink_wait_options, and 0 is the default.
        /// </summary>
        public void SetWait(WaitPolicy policy, uint spinMicroseconds = 0, float cpuAllowance = 0)
        {
            var wait = new jink_wait_options
            {
                policy = policy,
                spin_us = spinMicroseconds,
                cpu_allowance = cpuAllowance,
            };
            jink_pool_set_wait(Handle.Live, wait, out var error).Check(error);
        }

        /// <summary>Tells a paced pool when a run is due, for games whose requests have no rhythm to learn.</summary>
        public void Expect(Model model, uint rows, uint delayMicroseconds) =>
            jink_pool_expect(Handle.Live, Model.HandleOf(model), rows, delayMicroseconds, out var error).Check(error);

        /// <summary>If the system refuses, the pool keeps working.</summary>
        public void SetPriority(Priority priority) =>
            jink_pool_set_priority(Handle.Live, priority, out var error).Check(error);

        /// <summary>Pins worker i to the logical processor cpus[i % cpus.Length]. An empty span unpins them.</summary>
        public unsafe void Pin(ReadOnlySpan<uint> cpus)
        {
            fixed (uint* first = cpus)
            {
                jink_pool_pin(Handle.Live, first, (nuint)cpus.Length, out var error).Check(error);
            }
        }

        /// <summary>The workers stop once the runs that are using them have ended.</summary>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>Totals since a pool was created.</summary>
    public readonly struct PoolStats
    {
        internal PoolStats(in jink_pool_stats stats)
        {
            Threads = (int)stats.threads;
            CpuNanoseconds = stats.cpu_ns;
            HandedOff = stats.handed_off;
            Chunks = stats.chunks;
        }

        /// <summary>Counting the caller.</summary>
        public int Threads { get; }

        /// <summary>The workers' CPU time.</summary>
        public ulong CpuNanoseconds { get; }

        /// <summary>Runs that a warm worker took from a cold caller.</summary>
        public ulong HandedOff { get; }

        /// <summary>Parts of steps and groups of rows that workers did for another thread.</summary>
        public ulong Chunks { get; }
    }

    /// <summary>A pool's jink_executor, or null for no pool. It keeps the pool alive until it is disposed.</summary>
    internal readonly ref struct Executor
    {
        private readonly NativeHandle? pool;

        public Executor(Pool? owner)
        {
            pool = owner?.Handle.Live;
            pool?.AddReference();
            Pointer = pool is null ? IntPtr.Zero : jink_pool_executor(pool.DangerousGetHandle());
        }

        public IntPtr Pointer { get; }

        public void Dispose() => pool?.DangerousRelease();
    }
}
