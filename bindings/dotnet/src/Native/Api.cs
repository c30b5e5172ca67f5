using System;
using System.Runtime.InteropServices;

namespace Jink.Native
{
    /// <summary>The runtime's C functions. Passing a handle keeps its object alive during the call.</summary>
    internal static unsafe class Api
    {
        public const string Name = "libjink";

        /// <summary>JINK_NONE.</summary>
        public static nuint None => ~(nuint)0;

        [DllImport(Name)]
        public static extern IntPtr jink_version();
        [DllImport(Name)]
        public static extern IntPtr jink_type_name(ElementType type);
        [DllImport(Name)]
        public static extern nuint jink_type_size(ElementType type);

        [DllImport(Name)]
        public static extern byte jink_is_cooked(byte* bytes, nuint size);
        [DllImport(Name)]
        public static extern Status jink_model_load(
            byte* bytes, nuint size, in jink_load_options options, out IntPtr model, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_model_load_file(
            IntPtr path, in jink_load_options options, out IntPtr model, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_model_destroy(IntPtr model);
        [DllImport(Name)]
        public static extern jink_model_info* jink_model_describe(NativeHandle model);
        [DllImport(Name)]
        public static extern IntPtr jink_model_metadata_key(NativeHandle model, nuint index);
        [DllImport(Name)]
        public static extern IntPtr jink_model_metadata(NativeHandle model, IntPtr key);
        [DllImport(Name)]
        public static extern jink_tensor_info* jink_model_input(NativeHandle model, nuint index);
        [DllImport(Name)]
        public static extern jink_tensor_info* jink_model_output(NativeHandle model, nuint index);
        [DllImport(Name)]
        public static extern jink_length_info* jink_model_length(NativeHandle model, nuint index);
        [DllImport(Name)]
        public static extern nuint jink_model_input_size(NativeHandle model, nuint index, long* lengths, long* shape);
        [DllImport(Name)]
        public static extern nuint jink_model_output_size(NativeHandle model, nuint index, long* lengths, long* shape);

        [DllImport(Name)]
        public static extern Status jink_runner_create(
            NativeHandle model, in jink_runner_options options, out IntPtr runner, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_runner_destroy(IntPtr runner);
        [DllImport(Name)]
        public static extern Status jink_runner_run(NativeHandle runner, in jink_run run, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_runner_warm(NativeHandle runner, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_runner_begin(NativeHandle runner, in jink_run run, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_runner_resume(NativeHandle runner, ulong work, out jink_error error);
        [DllImport(Name)]
        public static extern ulong jink_runner_work_left(NativeHandle runner);
        [DllImport(Name)]
        public static extern void jink_runner_cancel(NativeHandle runner);

        [DllImport(Name)]
        public static extern Status jink_crowd_create(
            NativeHandle model, nuint capacity, in jink_crowd_options options, out IntPtr crowd, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_crowd_destroy(IntPtr crowd);
        [DllImport(Name)]
        public static extern Status jink_crowd_describe(NativeHandle crowd, out jink_crowd_info info);
        [DllImport(Name)]
        public static extern Status jink_crowd_set_noise(NativeHandle crowd, ulong seed, byte noise_off);
        [DllImport(Name)]
        public static extern Status jink_crowd_reload(NativeHandle crowd, NativeHandle model, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_add(NativeHandle crowd, ulong id, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_remove(NativeHandle crowd, ulong id, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_reset(NativeHandle crowd, ulong id, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_reset_all(NativeHandle crowd);
        [DllImport(Name)]
        public static extern Status jink_crowd_truncate_cache(
            NativeHandle crowd, ulong id, nuint tokens, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_copy_state(
            NativeHandle crowd, ulong from, ulong to, out jink_error error);
        [DllImport(Name)]
        public static extern nuint jink_crowd_list(NativeHandle crowd, ulong* ids, nuint capacity);
        [DllImport(Name)]
        public static extern Status jink_crowd_describe_agent(
            NativeHandle crowd, ulong id, out jink_agent_info info, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_observe(
            NativeHandle crowd, ulong id, nuint input, void* data, nuint size, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_observe_shaped(
            NativeHandle crowd, ulong id, nuint input, long* shape, nuint rank, void* data, nuint size,
            out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_ask(NativeHandle crowd, ulong id, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_withdraw(NativeHandle crowd, ulong id, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_run(NativeHandle crowd, IntPtr executor, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_warm(NativeHandle crowd, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_read(
            NativeHandle crowd, ulong id, nuint output, void* data, nuint size, out jink_error error);
        [DllImport(Name)]
        public static extern nuint jink_crowd_output_size(NativeHandle crowd, ulong id, nuint output, long* shape);
        [DllImport(Name)]
        public static extern nuint jink_crowd_snapshot_bytes(NativeHandle crowd, nuint agents);
        [DllImport(Name)]
        public static extern Status jink_crowd_save(
            NativeHandle crowd, byte* bytes, nuint capacity, out nuint size, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_save_agent(
            NativeHandle crowd, ulong id, byte* bytes, nuint capacity, out nuint size, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_restore(
            NativeHandle crowd, byte* bytes, nuint size, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_crowd_restore_agent(
            NativeHandle crowd, ulong id, ulong saved_id, byte* bytes, nuint size, out jink_error error);

        [DllImport(Name)]
        public static extern Status jink_scheduler_create(IntPtr options, out IntPtr scheduler, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_scheduler_destroy(IntPtr scheduler);
        [DllImport(Name)]
        public static extern Status jink_scheduler_add(
            NativeHandle scheduler, NativeHandle crowd, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_scheduler_remove(
            NativeHandle scheduler, NativeHandle crowd, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_scheduler_run_for(
            NativeHandle scheduler, ulong nanoseconds, IntPtr executor, out jink_frame_report report,
            out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_scheduler_run_work(
            NativeHandle scheduler, ulong work, IntPtr executor, out jink_frame_report report, out jink_error error);

        [DllImport(Name)]
        public static extern Status jink_pool_create(
            in jink_pool_options options, out IntPtr pool, out jink_error error);
        [DllImport(Name)]
        public static extern void jink_pool_destroy(IntPtr pool);
        [DllImport(Name)]
        public static extern IntPtr jink_pool_executor(IntPtr pool);
        [DllImport(Name)]
        public static extern Status jink_pool_set_wait(
            NativeHandle pool, in jink_wait_options wait, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_pool_expect(
            NativeHandle pool, NativeHandle model, nuint rows, uint delay_us, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_pool_set_priority(NativeHandle pool, Priority priority, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_pool_pin(NativeHandle pool, uint* cpus, nuint count, out jink_error error);
        [DllImport(Name)]
        public static extern Status jink_pool_describe(NativeHandle pool, out jink_pool_stats stats);
    }
}
