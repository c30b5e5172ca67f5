# The WebAssembly module of the npm package. bindings/web/build makes the whole package.
add_executable(jink_web exports.cpp)
jink_set_flags(jink_web)
set_target_properties(jink_web PROPERTIES OUTPUT_NAME jink SUFFIX .wasm)
target_link_libraries(jink_web PRIVATE jink::runtime)

# The functions of the C API that JavaScript can call as they are. The linker drops whatever these do not reach.
set(functions
    version model_describe model_destroy model_input model_output model_length model_input_size model_output_size
    model_metadata_key model_metadata runner_destroy
    crowd_destroy crowd_reload crowd_add crowd_remove crowd_reset crowd_list crowd_observe crowd_observe_shaped crowd_output_size
    crowd_ask crowd_run crowd_read
    crowd_snapshot_bytes crowd_save crowd_restore scheduler_destroy scheduler_add scheduler_remove scheduler_run_for
    scheduler_run_work)
list(TRANSFORM functions PREPEND LINKER:--export=jink_)

# With memory up to 2 GiB, every address is a positive number in JavaScript.
target_link_options(jink_web PRIVATE ${functions} -mexec-model=reactor LINKER:--strip-all,--compress-relocations
                    LINKER:--stack-first,-z,stack-size=262144,--max-memory=2147483648)
