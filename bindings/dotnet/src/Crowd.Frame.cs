using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    // What a game calls in each frame: observe, run, read.
    public sealed unsafe partial class Crowd
    {
        /// <summary>
        /// Copies an observation, and asks for the agent to be run. If one axis varies, the size decides it.
        /// </summary>
        public void Observe<T>(ulong id, int input, ReadOnlySpan<T> observation) where T : unmanaged
        {
            Model.Input(input).RequireType<T>();
            nuint size = observation.ByteCount();
            fixed (T* data = observation)
            {
                lock (Handle) jink_crowd_observe(Handle.Live, id, (nuint)input, data, size, out var error).Check(error);
            }
        }

        /// <summary>The same where several axes vary. `shape` is that of one row.</summary>
        public void Observe<T>(ulong id, int input, ReadOnlySpan<T> observation, ReadOnlySpan<long> shape)
            where T : unmanaged
        {
            Model.Input(input).RequireType<T>();
            fixed (T* data = observation)
            fixed (long* extents = shape)
            {
                lock (Handle)
                {
                    jink_crowd_observe_shaped(
                        Handle.Live, id, (nuint)input, extents, (nuint)shape.Length, data, observation.ByteCount(),
                        out var error).Check(error);
                }
            }
        }

        /// <inheritdoc cref="Observe{T}(ulong, int, ReadOnlySpan{T})"/>
        public void Observe(ulong id, int input, ReadOnlySpan<float> observation) =>
            Observe<float>(id, input, observation);

        /// <summary>Asks without writing anything, for a model that has no observations.</summary>
        public void Ask(ulong id)
        {
            lock (Handle) jink_crowd_ask(Handle.Live, id, out var error).Check(error);
        }

        /// <summary>Takes back the agent's request, if it has one.</summary>
        public void Withdraw(ulong id)
        {
            lock (Handle) jink_crowd_withdraw(Handle.Live, id, out var error).Check(error);
        }

        /// <summary>
        /// Runs every agent that has asked. If some cannot be answered, all the others are. The exception then names
        /// one of them, and <see cref="DescribeAgent"/> gives the status of each.
        /// </summary>
        public void Run(Pool? pool = null)
        {
            using var executor = new Executor(pool);
            lock (Handle) jink_crowd_run(Handle.Live, executor.Pointer, out var error).Check(error);
        }

        /// <summary>
        /// Brings the model into the calling core's caches. Call it in idle time shortly before a run.
        /// </summary>
        public void Warm()
        {
            lock (Handle) jink_crowd_warm(Handle.Live, out var error).Check(error);
        }

        /// <summary>Copies an output of the agent's latest run into a span of exactly its size.</summary>
        public void Read<T>(ulong id, int output, Span<T> action) where T : unmanaged =>
            Read(id, output, action, out jink_error error).Check(error);

        /// <inheritdoc cref="Read{T}(ulong, int, Span{T})"/>
        public void Read(ulong id, int output, Span<float> action) => Read<float>(id, output, action);

        /// <summary>
        /// The same, but gives false for an agent that has no action yet, as is usual under a scheduler.
        /// </summary>
        public bool TryRead<T>(ulong id, int output, Span<T> action) where T : unmanaged
        {
            Status status = Read(id, output, action, out jink_error error);
            if (status == Status.Order) return false;
            status.Check(error);
            return true;
        }

        /// <inheritdoc cref="TryRead{T}"/>
        public bool TryRead(ulong id, int output, Span<float> action) => TryRead<float>(id, output, action);

        /// <summary>
        /// How many elements the agent's output has, for one that varies. Also writes its shape, unless that is empty.
        /// </summary>
        public int CountElements(ulong id, int output, Span<long> shape = default)
        {
            lock (Handle)
            {
                TensorInfo tensor = Model.Output(output);
                if (!shape.IsEmpty) tensor.RequireRank(shape.Length);
                nuint size;
                fixed (long* extents = shape) size = jink_crowd_output_size(Handle.Live, id, (nuint)output, extents);

                // A read fails for the same reason, and says what it is.
                if (size == None) jink_crowd_read(Handle, id, (nuint)output, null, 0, out var error).Check(error);
                return checked((int)(size / jink_type_size(tensor.Type)));
            }
        }

        private Status Read<T>(ulong id, int output, Span<T> action, out jink_error error) where T : unmanaged
        {
            lock (Handle)
            {
                Model.Output(output).RequireType<T>();
                nuint size = Marshalling.ByteCount<T>(action);
                fixed (T* data = action) return jink_crowd_read(Handle.Live, id, (nuint)output, data, size, out error);
            }
        }
    }
}
