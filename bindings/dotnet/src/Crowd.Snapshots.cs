using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    // Snapshots, for save games and rollback.
    public sealed unsafe partial class Crowd
    {
        /// <summary>The size of a snapshot of this many agents, whatever they are doing.</summary>
        public int SnapshotBytes(int agents)
        {
            if (agents < 0 || agents > Capacity)
            {
                throw new JinkException(Status.Argument, $"the crowd holds up to {Capacity} agents, not {agents}");
            }
            nuint size;
            lock (Handle) size = jink_crowd_snapshot_bytes(Handle.Live, (nuint)agents);
            if (size <= int.MaxValue) return (int)size;
            throw new JinkException(Status.Limit, $"the snapshot has {size} bytes, and a span holds under 2 GiB");
        }

        /// <summary>
        /// Writes each agent's id, tick, state and actions, the waiting requests and the progress of a paused run.
        /// Equal crowds give equal bytes on every machine.
        /// </summary>
        /// <returns>How many bytes it wrote. Restore from exactly those.</returns>
        public int Save(Span<byte> snapshot)
        {
            lock (Handle)
            {
                fixed (byte* bytes = snapshot)
                {
                    jink_crowd_save(Handle.Live, bytes, (nuint)snapshot.Length, out nuint size, out var error)
                        .Check(error);
                    return (int)size;
                }
            }
        }

        /// <summary>The same into a new array.</summary>
        public byte[] Save()
        {
            lock (Handle)
            {
                byte[] snapshot = new byte[SnapshotBytes(Count)];
                Save(snapshot);
                return snapshot;
            }
        }

        /// <summary>The same for one agent, without its request.</summary>
        public int SaveAgent(ulong id, Span<byte> snapshot)
        {
            lock (Handle)
            {
                fixed (byte* bytes = snapshot)
                {
                    jink_crowd_save_agent(Handle.Live, id, bytes, (nuint)snapshot.Length, out nuint size, out var error)
                        .Check(error);
                    return (int)size;
                }
            }
        }

        /// <summary>Replaces all the agents and their requests by the snapshot's.</summary>
        public void Restore(ReadOnlySpan<byte> snapshot)
        {
            fixed (byte* bytes = snapshot)
            {
                lock (Handle) jink_crowd_restore(Handle.Live, bytes, snapshot.ByteCount(), out var error).Check(error);
            }
        }

        /// <summary>Gives agent `id` the tick, state and actions that `savedId` has in a snapshot.</summary>
        public void RestoreAgent(ulong id, ulong savedId, ReadOnlySpan<byte> snapshot)
        {
            lock (Handle)
            {
                fixed (byte* bytes = snapshot)
                {
                    jink_crowd_restore_agent(Handle.Live, id, savedId, bytes, snapshot.ByteCount(), out var error)
                        .Check(error);
                }
            }
        }
    }
}
