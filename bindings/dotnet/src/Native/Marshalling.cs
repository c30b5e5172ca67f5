using System;
using System.Collections.ObjectModel;
using System.Runtime.InteropServices;

namespace Jink.Native
{
    /// <summary>Conversions between C's values and C#'s.</summary>
    internal static unsafe class Marshalling
    {
        public static byte ToByte(this bool value) => value ? (byte)1 : (byte)0;

        public static string ToText(this IntPtr utf8) => Marshal.PtrToStringUTF8(utf8) ?? "";

        public static int? ToIndex(this nuint index) => index == Api.None ? null : (int)index;

        public static nuint ByteCount<T>(this ReadOnlySpan<T> items) where T : unmanaged =>
            (nuint)items.Length * (nuint)sizeof(T);

        public static ReadOnlyCollection<T> ListOf<T>(nuint count, Func<nuint, T> item)
        {
            var items = new T[count];
            for (nuint index = 0; index < count; ++index) items[index] = item(index);
            return Array.AsReadOnly(items);
        }

        /// <summary>Turns a failure into an exception.</summary>
        public static void Check(this Status status, in jink_error error)
        {
            if (status is Status.Ok or Status.Paused) return;
            fixed (byte* message = error.message) throw new JinkException(status, ((IntPtr)message).ToText());
        }
    }
}
