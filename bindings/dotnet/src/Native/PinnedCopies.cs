using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Jink.Native
{
    /// <summary>Copies of texts and arrays that stay in place until it is disposed, for options to point to.</summary>
    internal sealed unsafe class PinnedCopies : IDisposable
    {
        private readonly List<GCHandle> pins = new();

        public T* Array<T>(IEnumerable<T> items) where T : unmanaged
        {
            var pin = GCHandle.Alloc(items.ToArray(), GCHandleType.Pinned);
            pins.Add(pin);
            return (T*)pin.AddrOfPinnedObject();
        }

        /// <summary>As UTF-8. `what` names the text in errors.</summary>
        public IntPtr Text(string text, string what)
        {
            if (text is null) throw new ArgumentNullException(what);
            if (text.Contains('\0')) throw new JinkException(Status.Argument, $"the {what} holds a null character");
            return (IntPtr)Array(Encoding.UTF8.GetBytes(text + '\0'));
        }

        public void Dispose()
        {
            foreach (GCHandle pin in pins) pin.Free();
            pins.Clear();
        }
    }
}
