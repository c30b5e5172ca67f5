using System;
using System.Runtime.InteropServices;

namespace Jink
{
    /// <summary>
    /// Memory that a runner shares with the native library. It is a pinned array and not native memory, so a span over
    /// it is still safe to touch after the runner has been disposed or collected.
    /// </summary>
    internal sealed unsafe class RunBuffer
    {
        private const int Alignment = 64; // JINK_ALIGNMENT.
        private const long LargestArray = 0x7FFFFFC7;

        private readonly byte[] array;
        private readonly int start;
        private GCHandle pin;

        /// <summary>`label` names the buffer in errors.</summary>
        public RunBuffer(string label, int rows, long rowBytes)
        {
            if (rowBytes > (LargestArray - Alignment) / rows)
            {
                throw new JinkException(
                    Status.Limit, $"{label} needs {rows} rows of {rowBytes} bytes, and an array holds under 2 GiB");
            }
            Size = (int)(rows * rowBytes);
            array = new byte[Size + Alignment];
            pin = GCHandle.Alloc(array, GCHandleType.Pinned);
            start = (int)(-(long)pin.AddrOfPinnedObject() & (Alignment - 1));
            Address = (byte*)pin.AddrOfPinnedObject() + start;
        }

        public int Size { get; }

        public void* Address { get; }

        public Span<T> As<T>() where T : unmanaged => MemoryMarshal.Cast<byte, T>(array.AsSpan(start, Size));

        public void Unpin() => pin.Free();
    }
}
