using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    /// <summary>
    /// Runs a model on spans: write the inputs, run, and read the outputs. A span holds one dense row after another.
    /// The runner carries each row's recurrent state from run to run, and draws the noise inputs that you do not write.
    /// Only the constructor allocates. Give each thread a runner of its own, or they will overwrite each other's rows.
    /// </summary>
    public sealed unsafe partial class Runner : IDisposable
    {
        private const int Unset = -1;

        private readonly NativeHandle handle; // Locked, so that even a shared runner cannot corrupt memory.
        private readonly RunBuffers buffers;
        private readonly long[] writtenBytes; // For each input, or Unset.
        private int finishedRows; // Of the last run, while its outputs can be read.
        private int? pausedRows;

        /// <param name="model">It may be disposed before the runner.</param>
        /// <param name="maxRows">The most rows in one run.</param>
        /// <param name="strategy">How plans cover a run's rows.</param>
        /// <param name="maxBatchRows">The most rows that run together. 0 stands for the largest plan's.</param>
        public Runner(Model model, int maxRows = 1, Strategy strategy = Strategy.Split, uint maxBatchRows = 0)
        {
            NativeHandle parent = Model.HandleOf(model);
            if (maxRows < 1) throw new JinkException(Status.Argument, $"maxRows is {maxRows}, and must be at least 1");
            Model = model;
            MaxRows = maxRows;
            writtenBytes = new long[model.Inputs.Count];

            RunBuffers pinned = buffers = new RunBuffers(model, maxRows);
            var options = new jink_runner_options { strategy = strategy, max_batch_rows = maxBatchRows };
            Status status = jink_runner_create(parent, options, out IntPtr runner, out var error);
            if (status != Status.Ok) pinned.Unpin();
            status.Check(error);
            handle = new NativeHandle(nameof(Runner), runner, Destroy, parent);

            writtenBytes.AsSpan().Fill(Unset);
            buffers.Lengths.As<long>().Fill(Unset);

            void Destroy(IntPtr pointer)
            {
                jink_runner_destroy(pointer);
                pinned.Unpin();
            }
        }

        public Model Model { get; }
        public int MaxRows { get; }

        /// <summary>A row's random draws depend on this, on its key and on its tick alone.</summary>
        public ulong Seed { get; set; }

        /// <summary>Makes each draw its distribution's centre, and each sampled choice the likeliest one.</summary>
        public bool NoiseOff { get; set; }

        /// <summary>The work that the paused run has yet to be granted, or 0 if there is none.</summary>
        public ulong WorkLeft
        {
            get
            {
                lock (handle) return jink_runner_work_left(handle.Live);
            }
        }

        /// <summary>Runs all the rows.</summary>
        /// <remarks>
        /// If a row fails by its values, as with an index out of range, the others are finished and can be read. The
        /// exception describes the first row that failed, and <see cref="RowStatus"/> gives the status of each.
        /// </remarks>
        /// <param name="rows">Each input must have been written with this many.</param>
        /// <param name="pool">Other threads to run on.</param>
        /// <param name="keys">One for each row. By default a row's key is its index.</param>
        /// <param name="ticks">One for each row. By default the tick counts this runner's earlier runs.</param>
        public void Run(
            int rows = 1, Pool? pool = null, ReadOnlySpan<ulong> keys = default, ReadOnlySpan<ulong> ticks = default)
        {
            lock (handle)
            {
                jink_run run = Prepare(rows, keys, ticks);
                using var executor = new Executor(pool);
                run.executor = executor.Pointer;
                ForgetOutputs(rows);
                Status status = jink_runner_run(handle, run, out var error);
                finishedRows = rows;
                status.Check(error);
            }
        }

        /// <summary>
        /// Checks a run and keeps it, for <see cref="Resume"/> to do in slices on the calling thread.
        /// </summary>
        public void Begin(int rows = 1, ReadOnlySpan<ulong> keys = default, ReadOnlySpan<ulong> ticks = default)
        {
            lock (handle)
            {
                jink_run run = Prepare(rows, keys, ticks);
                ForgetOutputs(rows);
                jink_runner_begin(handle, run, out var error).Check(error);
                pausedRows = rows;
            }
        }

        /// <summary>Does about this much more of the run, in units of <see cref="Model.Work"/>.</summary>
        /// <returns>Whether the run has ended, which it does at the same call on every machine.</returns>
        public bool Resume(ulong work)
        {
            lock (handle)
            {
                Status status = jink_runner_resume(handle.Live, work, out var error);
                if (status == Status.Paused) return false;
                finishedRows = pausedRows ?? finishedRows;
                pausedRows = null;
                status.Check(error);
                return true;
            }
        }

        /// <summary>Drops the paused run, if there is one. The state may be partly updated.</summary>
        public void Cancel()
        {
            lock (handle)
            {
                jink_runner_cancel(handle.Live);
                pausedRows = null;
            }
        }

        /// <summary>
        /// Brings the model into the calling core's caches. Call it in idle time shortly before a run.
        /// </summary>
        public void Warm()
        {
            lock (handle) jink_runner_warm(handle.Live, out var error).Check(error);
        }

        public void Dispose() => handle.Dispose();

        private void RequireIdle()
        {
            _ = handle.Live;
            if (pausedRows is null) return;
            throw new JinkException(Status.Order, "a run is paused: resume it to its end, or cancel it");
        }

        // A run that the library refuses writes no statuses, so its rows stay unreadable.
        private void ForgetOutputs(int rows)
        {
            finishedRows = 0;
            buffers.RowStatuses.As<Status>().Slice(0, rows).Fill(Status.Order);
        }

        private jink_run Prepare(int rows, ReadOnlySpan<ulong> keys, ReadOnlySpan<ulong> ticks)
        {
            RequireIdle();
            if (rows < 0 || rows > MaxRows)
            {
                throw new JinkException(Status.Argument, $"cannot run {rows} rows with maxRows = {MaxRows}");
            }
            RequireLengths();

            jink_run run = buffers.MakeRun(rows, keys, ticks);
            run.seed = Seed;
            run.noise_off = NoiseOff.ToByte();
            for (int input = 0; input < writtenBytes.Length; ++input)
            {
                TensorInfo tensor = Model.Inputs[input];
                if (tensor.IsNoise && writtenBytes[input] == Unset) run.inputs[input] = default;
                else if (tensor.StatePartner is null && rows != 0) RequireWritten(input, rows);
            }
            return run;
        }
    }
}
