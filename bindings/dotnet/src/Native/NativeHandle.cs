using System;
using System.Runtime.InteropServices;

namespace Jink.Native
{
    /// <summary>
    /// Owns one of the C API's objects. It keeps its parent alive, as a runner does its model, so objects may be
    /// disposed or collected in any order.
    /// </summary>
    internal sealed class NativeHandle : SafeHandle
    {
        private readonly string owner;
        private readonly Action<IntPtr> destroy;
        private NativeHandle? parent;
        private bool disposed;

        public NativeHandle(string owner, IntPtr pointer, Action<IntPtr> destroy, NativeHandle? parent = null)
            : base(IntPtr.Zero, ownsHandle: true)
        {
            this.owner = owner;
            this.destroy = destroy;
            SetParent(parent);
            SetHandle(pointer);
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>
        /// This handle, unless its owner was disposed. The object itself may outlive that, as a parent.
        /// </summary>
        public NativeHandle Live => disposed ? throw new ObjectDisposedException(owner) : this;

        public void SetParent(NativeHandle? next)
        {
            next?.AddReference();
            parent?.DangerousRelease();
            parent = next;
        }

        /// <summary>Keeps the object alive until a matching DangerousRelease.</summary>
        public void AddReference()
        {
            bool added = false;
            DangerousAddRef(ref added);
        }

        protected override void Dispose(bool disposing)
        {
            disposed = true;
            base.Dispose(disposing);
        }

        protected override bool ReleaseHandle()
        {
            destroy(handle);
            SetParent(null);
            return true;
        }
    }
}
