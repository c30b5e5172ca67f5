using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Jink.Native;

namespace Jink
{
    /// <summary>
    /// One call into the cook: the memory that its arguments point to, and what its callbacks report.
    /// </summary>
    internal sealed unsafe class CookCall : IDisposable
    {
        // Static, so that they outlive every call.
        private static readonly FailureCallback OnFailureDelegate = OnFailure;
        private static readonly FetchCallback FetchDelegate = Fetch;

        private readonly Func<string, byte[]?>? fetch;
        private GCHandle self;
        private Exception? failure;

        public CookCall(Func<string, byte[]?>? fetch)
        {
            Library.RequireCook();
            this.fetch = fetch;
            self = GCHandle.Alloc(this);
        }

        private delegate void FailureCallback(IntPtr context, jink_cook_failure* failure);

        private delegate byte FetchCallback(IntPtr context, IntPtr path, byte** bytes, nuint* size);

        public PinnedCopies Copies { get; } = new();

        public jink_cook_options MakeOptions(CookOptions? options)
        {
            jink_cook_options native = CookMarshalling.ToNative(options ?? new CookOptions(), Copies);
            native.on_failure = Marshal.GetFunctionPointerForDelegate(OnFailureDelegate);
            native.explain_context = GCHandle.ToIntPtr(self);
            if (fetch is null) return native;
            native.resolver.fetch = Marshal.GetFunctionPointerForDelegate(FetchDelegate);
            native.resolver.context = GCHandle.ToIntPtr(self);
            return native;
        }

        /// <summary>Throws the first failure, or else copies the result out.</summary>
        public CookedModel Finish(Status status, IntPtr cooked, in jink_error error)
        {
            using var handle = new NativeHandle(nameof(CookedModel), cooked, CookApi.jink_cooked_destroy);
            if (failure is not null) ExceptionDispatchInfo.Throw(failure);
            status.Check(error);
            return new CookedModel(CookApi.jink_cooked_describe(handle));
        }

        public void Dispose()
        {
            Copies.Dispose();
            self.Free();
        }

        [MonoPInvokeCallback(typeof(FailureCallback))]
        private static void OnFailure(IntPtr context, jink_cook_failure* failure)
        {
            var call = (CookCall)GCHandle.FromIntPtr(context).Target;
            call.failure ??= new CookException(failure);
        }

        [MonoPInvokeCallback(typeof(FetchCallback))]
        private static byte Fetch(IntPtr context, IntPtr path, byte** bytes, nuint* size)
        {
            var call = (CookCall)GCHandle.FromIntPtr(context).Target;
            try
            {
                byte[]? file = call.fetch!(path.ToText());
                if (file is null) return 0;
                *bytes = call.Copies.Array(file);
                *size = (nuint)file.Length;
                return 1;
            }
            catch (Exception problem) // It must not unwind through the library.
            {
                call.failure ??= problem;
                return 0;
            }
        }

        /// <summary>IL2CPP looks for an attribute of this name on each method that native code calls.</summary>
        [AttributeUsage(AttributeTargets.Method)]
        private sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type callback) => Callback = callback;

            public Type Callback { get; }
        }
    }
}
