using System;
using System.Collections.Generic;
using System.Linq;
using Jink.Native;
using static Jink.Native.Api;
using static Jink.Native.Marshalling;

namespace Jink
{
    /// <summary>
    /// A cooked file, checked and bound to this CPU. It never changes, and any number of threads may share it.
    /// </summary>
    public sealed unsafe class Model : IDisposable
    {
        private Model(IntPtr pointer)
        {
            Handle = new NativeHandle(nameof(Model), pointer, jink_model_destroy);
            jink_model_info* info = jink_model_describe(Handle);
            Inputs = ListOf(info->input_count, index => new TensorInfo("input", jink_model_input(Handle, index)));
            Outputs = ListOf(info->output_count, index => new TensorInfo("output", jink_model_output(Handle, index)));
            Lengths = ListOf(info->length_count, index => new LengthInfo(jink_model_length(Handle, index)));
            PlanRows = ListOf(info->plan_count, index => (int)info->plan_rows[index]);
            Fingerprint = info->fingerprint;
            Work = info->work;
            Isa = info->isa;

            var metadata = new Dictionary<string, string>();
            foreach (IntPtr key in ListOf(info->metadata_count, index => jink_model_metadata_key(Handle, index)))
            {
                metadata[key.ToText()] = jink_model_metadata(Handle, key).ToText();
            }
            Metadata = metadata;
        }

        public IReadOnlyList<TensorInfo> Inputs { get; }
        public IReadOnlyList<TensorInfo> Outputs { get; }
        public IReadOnlyList<LengthInfo> Lengths { get; }
        public IReadOnlyList<int> PlanRows { get; }

        /// <summary>The source's metadata.</summary>
        public IReadOnlyDictionary<string, string> Metadata { get; }

        /// <summary>Equal fingerprints give equal output bits on every machine.</summary>
        public ulong Fingerprint { get; }

        /// <summary>The cost of one row with every length at its maximum. It is equal on every machine.</summary>
        public ulong Work { get; }

        public Isa Isa { get; }

        internal NativeHandle Handle { get; }

        /// <summary>Whether the bytes begin as a cooked file does. The first 8 are enough.</summary>
        public static bool IsCooked(ReadOnlySpan<byte> bytes)
        {
            Library.RequireRuntime();
            fixed (byte* first = bytes) return jink_is_cooked(first, bytes.ByteCount()) != 0;
        }

        /// <summary>The model has its own copy of the bytes.</summary>
        public static Model Load(ReadOnlySpan<byte> bytes, LoadOptions? options = null)
        {
            Library.RequireRuntime();
            using var copies = new PinnedCopies();
            jink_load_options native = (options ?? new LoadOptions()).ToNative(copies);
            fixed (byte* first = bytes)
            {
                jink_model_load(first, bytes.ByteCount(), native, out IntPtr model, out var error).Check(error);
                return new Model(model);
            }
        }

        /// <summary>The model has its own copy, so the file may change afterwards.</summary>
        public static Model LoadFile(string path, LoadOptions? options = null)
        {
            Library.RequireRuntime();
            using var copies = new PinnedCopies();
            jink_load_options native = (options ?? new LoadOptions()).ToNative(copies);
            jink_model_load_file(copies.Text(path, nameof(path)), native, out IntPtr model, out var error).Check(error);
            return new Model(model);
        }

        /// <summary>The index of an input. A wrong name gives an exception that lists the right ones.</summary>
        public int FindInput(string name) => Find("input", name, Inputs, input => input.Name);

        /// <summary>The same for an output.</summary>
        public int FindOutput(string name) => Find("output", name, Outputs, output => output.Name);

        /// <summary>The same for a length.</summary>
        public int FindLength(string name) => Find("length", name, Lengths, length => length.Name);

        /// <summary>Its runners and crowds go on working. The memory is freed with the last of them.</summary>
        public void Dispose() => Handle.Dispose();

        internal static NativeHandle HandleOf(Model model) =>
            (model ?? throw new ArgumentNullException(nameof(model))).Handle.Live;

        internal TensorInfo Input(int index) => At("input", index, Inputs);

        internal TensorInfo Output(int index) => At("output", index, Outputs);

        internal LengthInfo Length(int index) => At("length", index, Lengths);

        private static T At<T>(string kind, int index, IReadOnlyList<T> items)
        {
            if (index >= 0 && index < items.Count) return items[index];
            throw new JinkException(Status.Argument, $"there is no {kind} {index}: the model has {items.Count}");
        }

        private static int Find<T>(string kind, string name, IReadOnlyList<T> items, Func<T, string> nameOf)
        {
            for (int index = 0; index < items.Count; ++index)
            {
                if (nameOf(items[index]) == name) return index;
            }
            string names = items.Count == 0 ? "none" : $"'{string.Join("', '", items.Select(nameOf))}'";
            throw new JinkException(Status.Argument, $"there is no {kind} '{name}': the model has {names}");
        }
    }
}
