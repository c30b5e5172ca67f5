// jink/cook.h, under its C names.
#pragma warning disable CS0649 // The library writes these fields, or they keep their zero.

using System;
using System.Runtime.InteropServices;

namespace Jink.Native
{
    /// <summary>The cook's C functions. They are in a library of their own, which a game need not ship.</summary>
    internal static unsafe class CookApi
    {
        public const string Name = "libjink_cook";

        [DllImport(Name)]
        public static extern IntPtr jink_version();
        [DllImport(Name)]
        public static extern Status jink_cook_file(
            IntPtr path, in jink_cook_options options, out IntPtr cooked, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_cook(
            byte* bytes, nuint size, in jink_cook_options options, out IntPtr cooked, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_cooked_destroy(IntPtr cooked);
        [DllImport(Name)]
        public static extern jink_cooked_info* jink_cooked_describe(NativeHandle cooked);
        [DllImport(Name)]
        public static extern Status jink_replace_file(IntPtr path, byte* bytes, nuint size, out jink_error error);
    }

    internal unsafe struct jink_cook_shape
    {
        public IntPtr input;
        public long* extents;
        public nuint rank;
    }

    internal struct jink_cook_axis_name
    {
        public IntPtr input;
        public nuint axis;
        public IntPtr name;
    }

    internal struct jink_cook_dim
    {
        public IntPtr name;
        public long least, most;
    }

    internal unsafe struct jink_cook_value
    {
        public IntPtr input, text;
        public ElementType type;
        public long* shape;
        public nuint rank;
        public void* data;
        public nuint size;
    }

    internal struct jink_cook_state
    {
        public IntPtr output, input;
    }

    internal unsafe struct jink_cook_limits
    {
        public ulong file_bytes, tensor_bytes, arena_bytes, fold_bytes, rank, nodes, nesting, repeat_count;
        public fixed ulong reserved[8];
    }

    internal struct jink_resolver
    {
        public IntPtr fetch, context;
    }

    internal struct jink_cook_remedy
    {
        public IntPtr option, name, value;
    }

    internal unsafe struct jink_cook_failure
    {
        public Status status;
        public IntPtr message, node;
        public jink_cook_remedy* remedies;
        public nuint remedy_count;
    }

    internal unsafe struct jink_cook_options
    {
        public uint* plan_rows;
        public nuint plan_count;
        public jink_cook_shape* shapes;
        public nuint shape_count;
        public jink_cook_value* frozen;
        public nuint frozen_count;
        public jink_cook_value* examples;
        public nuint example_count;
        public IntPtr* outputs;
        public nuint output_count;
        public jink_cook_state* states;
        public nuint state_count;
        public IntPtr* noise;
        public nuint noise_count;
        public jink_resolver resolver;
        public IntPtr explain, explain_context;
        public Weights weights;
        public int target;
        public uint nnef_rows;
        public byte strip_names, skip_optimizer, skip_winograd, skip_conventions, draw;
        public jink_cook_limits limits;
        public jink_cook_dim* dims;
        public nuint dim_count;
        public jink_cook_axis_name* axis_names;
        public nuint axis_name_count;
        public long bound;
        public jink_cook_dim* stream;
        public IntPtr on_failure;
        public Precision precision;
        public byte measure_error, keep_state;
        public double max_error;
        public jink_cook_value* samples;
        public nuint sample_count;
        public IntPtr on_progress;
        public fixed ulong reserved[4];
    }

    internal unsafe struct jink_cooked_info
    {
        public byte* bytes;
        public nuint size, source_nodes, steps, weight_bytes, row_arena_bytes;
        public IntPtr* files;
        public nuint file_count;
        public IntPtr* notes;
        public nuint note_count;
        public IntPtr graphviz, accuracy;
        public double error;
    }
}
