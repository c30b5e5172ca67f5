using System;
using System.Collections.Generic;
using System.Threading;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    /// <summary>
    /// Shares a frame's budget between crowds. The requests that have waited longest go first, and those that do not
    /// fit wait for the next frame. While it runs, other threads' calls on it and on its crowds wait.
    /// </summary>
    public sealed class Scheduler : IDisposable
    {
        private readonly NativeHandle handle; // Locked before any crowd's.
        private readonly HashSet<Crowd> crowds = new(); // So that none is finalized in the middle of a frame.

        public Scheduler()
        {
            Library.RequireRuntime();
            jink_scheduler_create(IntPtr.Zero, out IntPtr scheduler, out var error).Check(error);
            handle = new NativeHandle(nameof(Scheduler), scheduler, jink_scheduler_destroy);
        }

        /// <summary>A crowd belongs to one scheduler at most.</summary>
        public void Add(Crowd crowd)
        {
            lock (handle)
            {
                lock (HandleOf(crowd))
                {
                    jink_scheduler_add(handle.Live, crowd.Handle.Live, out var error).Check(error);
                    crowds.Add(crowd);
                    crowd.Scheduler = this;
                }
            }
        }

        public void Remove(Crowd crowd)
        {
            lock (handle)
            {
                lock (HandleOf(crowd))
                {
                    jink_scheduler_remove(handle.Live, crowd.Handle, out var error).Check(error);
                    crowds.Remove(crowd);
                    crowd.Scheduler = null;
                }
            }
        }

        /// <summary>
        /// Does what fits in the time, judged by what earlier runs took. Any budget above 0 makes some progress. An
        /// agent that cannot be answered gives an exception as in <see cref="Crowd.Run"/>, after the others have run.
        /// </summary>
        // Not a TimeSpan, because Mono's TimeSpan.FromMilliseconds rounds to whole milliseconds.
        public FrameReport RunFor(double milliseconds, Pool? pool = null)
        {
            if (!(milliseconds >= 0))
            {
                throw new JinkException(Status.Argument, $"the budget is {milliseconds} ms, and must be 0 or more");
            }
            const double Forever = 1e18;
            ulong nanoseconds = (ulong)Math.Min(Math.Ceiling(milliseconds * 1e6), Forever);
            using var executor = new Executor(pool);
            using var everything = new LockAll(this);
            jink_scheduler_run_for(handle.Live, nanoseconds, executor.Pointer, out var report, out var error)
                .Check(error);
            return new FrameReport(report);
        }

        /// <summary>
        /// The same for lockstep games, in units of <see cref="Model.Work"/>. Every machine answers the same requests
        /// in the same frames.
        /// </summary>
        public FrameReport RunWork(ulong work, Pool? pool = null)
        {
            using var executor = new Executor(pool);
            using var everything = new LockAll(this);
            jink_scheduler_run_work(handle.Live, work, executor.Pointer, out var report, out var error).Check(error);
            return new FrameReport(report);
        }

        /// <summary>Its crowds go on working.</summary>
        public void Dispose()
        {
            lock (handle)
            {
                foreach (Crowd crowd in new List<Crowd>(crowds)) Remove(crowd);
                handle.Dispose();
            }
        }

        /// <summary>Removes the crowd, unless another thread just has.</summary>
        internal void Release(Crowd crowd)
        {
            lock (handle)
            {
                if (crowds.Contains(crowd)) Remove(crowd);
            }
        }

        private static NativeHandle HandleOf(Crowd crowd) =>
            (crowd ?? throw new ArgumentNullException(nameof(crowd))).Handle;

        /// <summary>Holds the locks of a scheduler and of all its crowds, until it is disposed.</summary>
        private readonly ref struct LockAll
        {
            private readonly Scheduler scheduler;

            public LockAll(Scheduler locked)
            {
                scheduler = locked;
                Monitor.Enter(scheduler.handle);
                foreach (Crowd crowd in scheduler.crowds) Monitor.Enter(crowd.Handle);
            }

            public void Dispose()
            {
                foreach (Crowd crowd in scheduler.crowds) Monitor.Exit(crowd.Handle);
                Monitor.Exit(scheduler.handle);
            }
        }
    }

    /// <summary>What a scheduler did in a frame.</summary>
    public readonly struct FrameReport
    {
        internal FrameReport(in jink_frame_report report)
        {
            Answered = (int)report.answered;
            Waiting = (int)report.waiting;
            Work = report.work;
        }

        public int Answered { get; }

        /// <summary>The requests that are left for later frames.</summary>
        public int Waiting { get; }

        /// <summary>In units of <see cref="Model.Work"/>.</summary>
        public ulong Work { get; }
    }
}
