using System;
using System.Collections.Generic;
using Jink.Native;
using static Jink.Native.CookApi;

namespace Jink
{
    /// <summary>
    /// From an ONNX or NNEF model to the bytes that <see cref="Model.Load"/> takes. It needs libjink_cook. The same
    /// source and options give the same bytes on every machine, and any number of threads may cook at once.
    /// </summary>
    public static unsafe class Cook
    {
        /// <summary>`path` is an ONNX file, or an NNEF folder or archive. Its content decides which.</summary>
        public static CookedModel FromFile(string path, CookOptions? options = null)
        {
            using var call = new CookCall(fetch: null);
            Status status = jink_cook_file(
                call.Copies.Text(path, nameof(path)), call.MakeOptions(options), out IntPtr cooked, out var error);
            return call.Finish(status, cooked, error);
        }

        /// <summary>
        /// The same for a file in memory. `fetch` gives the files that it refers to, such as external weights, by their
        /// relative paths. It returns null for one that does not exist.
        /// </summary>
        public static CookedModel FromBytes(
            ReadOnlySpan<byte> source, CookOptions? options = null, Func<string, byte[]?>? fetch = null)
        {
            using var call = new CookCall(fetch);
            fixed (byte* bytes = source)
            {
                Status status = jink_cook(
                    bytes, source.ByteCount(), call.MakeOptions(options), out IntPtr cooked, out var error);
                return call.Finish(status, cooked, error);
            }
        }
    }

    /// <summary>What a cook made. It holds no native memory.</summary>
    public sealed unsafe class CookedModel
    {
        internal CookedModel(jink_cooked_info* info)
        {
            if (info->size > int.MaxValue)
            {
                throw new JinkException(
                    Status.Limit, $"the result has {info->size} bytes, too many for an array: use the cook program");
            }
            Bytes = new ReadOnlySpan<byte>(info->bytes, (int)info->size).ToArray();
            Files = Marshalling.ListOf(info->file_count, index => info->files[index].ToText());
            Notes = Marshalling.ListOf(info->note_count, index => info->notes[index].ToText());
            Accuracy = info->accuracy.ToText();
            Error = info->error < 0 ? null : info->error;
        }

        /// <summary>The cooked file.</summary>
        public byte[] Bytes { get; }

        /// <summary>The paths that were read, the model's first: what an importer should watch.</summary>
        public IReadOnlyList<string> Files { get; }

        /// <summary>Lines for people, on choices that the cook made.</summary>
        public IReadOnlyList<string> Notes { get; }

        /// <summary>Lines for people: each layer's precision, and each output's error. May be empty.</summary>
        public string Accuracy { get; }

        /// <summary>The worst of those errors, if any was measured.</summary>
        public double? Error { get; }

        /// <summary>
        /// Writes beside `path` and then renames, so that the old file survives a failure or a crash.
        /// </summary>
        public void Save(string path)
        {
            using var copies = new PinnedCopies();
            IntPtr name = copies.Text(path, nameof(path));
            fixed (byte* bytes = Bytes) jink_replace_file(name, bytes, (nuint)Bytes.Length, out var error).Check(error);
        }
    }

    /// <summary>A model that the cook refused. The message is whole, and may have several lines.</summary>
    public sealed unsafe class CookException : JinkException
    {
        internal CookException(jink_cook_failure* failure) : base(failure->status, failure->message.ToText())
        {
            Node = failure->node.ToText();
            Remedies = Marshalling.ListOf(failure->remedy_count, index =>
            {
                jink_cook_remedy remedy = failure->remedies[index];
                return (remedy.option.ToText(), remedy.name.ToText(), remedy.value.ToText());
            });
        }

        /// <summary>The name of the source's node. Empty if it has none, or if no one node is at fault.</summary>
        public string Node { get; }

        /// <summary>
        /// The flags that together would get past it, each as --Option Name=Value. A value is empty where only the user
        /// knows it.
        /// </summary>
        public IReadOnlyList<(string Option, string Name, string Value)> Remedies { get; }
    }
}
