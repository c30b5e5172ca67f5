// The runtime's structs, under their C names. The headers in engine/include/jink say what the fields mean.
// A C bool is a byte here, so that each struct is passed as it lies.
#pragma warning disable CS0649 // The library writes these fields, or they keep their zero.

using System;

namespace Jink.Native
{
    internal unsafe struct jink_error
    {
        public Status status;
        public fixed byte message[508];
    }

    internal struct jink_allocator
    {
        public IntPtr allocate, deallocate, context;
    }

    internal unsafe struct jink_load_limits
    {
        public ulong file_bytes, arena_bytes, steps, repeat_count, work;
        public fixed ulong reserved[3];
    }

    internal unsafe struct jink_load_options
    {
        public jink_allocator allocator;
        public uint* plan_rows;
        public nuint plan_count;
        public Isa isa;
        public byte skip_weights_checksum, copy;
        public jink_load_limits limits;
        public byte map;
        public fixed byte reserved_bytes[7];
        public fixed ulong reserved[7];
    }

    internal unsafe struct jink_model_info
    {
        public nuint input_count, output_count, metadata_count, step_count, plan_count;
        public uint* plan_rows;
        public ulong fingerprint, operations, work;
        public nuint file_bytes, weight_bytes, row_arena_bytes, heap_bytes;
        public uint format_version;
        public Isa isa;
        public byte in_place;
        public nuint length_count;
        public byte rows_can_fail, data_decide_work;
    }

    internal unsafe struct jink_tensor_info
    {
        public IntPtr name;
        public ElementType type;
        public Batching batching;
        public nuint batch_axis, rank;
        public long* shape;
        public nuint row_elements, row_bytes, state_partner;
        public byte noise, kept, varies, computed;
        public IntPtr* dimensions;
        public byte cache;
        public nuint stream_axis;
        public long delay;
    }

    internal struct jink_length_info
    {
        public IntPtr name;
        public long min, max;
        public byte computed;
    }

    internal unsafe struct jink_runner_options
    {
        public jink_allocator allocator;
        public Strategy strategy;
        public uint max_batch_rows;
        public IntPtr arena;
        public nuint arena_bytes;
        public fixed ulong reserved[8];
    }

    internal unsafe struct jink_input
    {
        public void* data;
        public nuint size, row_stride;
    }

    internal unsafe struct jink_output
    {
        public void* data;
        public nuint size, row_stride;
    }

    internal unsafe struct jink_run
    {
        public nuint rows;
        public jink_input* inputs;
        public nuint input_count;
        public jink_output* outputs;
        public nuint output_count;
        public ulong seed;
        public ulong* keys, ticks;
        public byte noise_off;
        public uint length_count;
        public IntPtr executor, on_step, on_step_context;
        public long* lengths, row_lengths;
        public Status* row_statuses;
        public fixed ulong reserved[1];
    }

    internal unsafe struct jink_crowd_options
    {
        public jink_allocator allocator;
        public ulong seed;
        public byte noise_off;
        public Strategy strategy;
        public uint max_batch_rows;
        public fixed ulong reserved[8];
    }

    internal unsafe struct jink_crowd_info
    {
        public IntPtr model;
        public nuint capacity, agents, waiting, heap_bytes;
        public fixed ulong reserved[8];
    }

    internal unsafe struct jink_agent_info
    {
        public ulong tick;
        public byte waiting, has_actions;
        public Status status;
        public fixed ulong reserved[4];
    }

    internal unsafe struct jink_frame_report
    {
        public nuint answered, waiting;
        public ulong work, failed;
        public fixed ulong reserved[7];
    }

    internal unsafe struct jink_wait_options
    {
        public WaitPolicy policy;
        public uint spin_us;
        public float cpu_allowance;
        public fixed ulong reserved[2];
    }

    internal unsafe struct jink_pool_options
    {
        public jink_allocator allocator;
        public uint threads, max_submitted;
        public jink_wait_options wait;
        public IntPtr name;
        public nuint workspace_bytes;
        public fixed ulong reserved[8];
    }

    internal unsafe struct jink_pool_stats
    {
        public uint threads;
        public ulong cpu_ns, handed_off, chunks, warmings, sleeps;
        public fixed ulong reserved[8];
    }
}
