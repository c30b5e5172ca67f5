using System;
using System.Collections.Generic;
using System.Linq;
using Jink.Native;

namespace Jink
{
    /// <summary>All that a jink_run points to, with room for a runner's most rows.</summary>
    internal sealed unsafe class RunBuffers
    {
        private readonly List<RunBuffer> all = new();
        private readonly RunBuffer inputTable, outputTable, keys, ticks;

        public RunBuffers(Model model, int maxRows)
        {
            try
            {
                Inputs = model.Inputs.Select(AddTensor).ToArray();
                // A state output is the very buffer of its input, so that each run carries the state on.
                Outputs = model.Outputs
                    .Select(output => output.StatePartner is int input ? Inputs[input] : AddTensor(output))
                    .ToArray();
                inputTable = Add("the inputs", 1, Inputs.Length * sizeof(jink_input));
                outputTable = Add("the outputs", 1, Outputs.Length * sizeof(jink_output));
                keys = Add("the keys", maxRows, sizeof(ulong));
                ticks = Add("the ticks", maxRows, sizeof(ulong));
                Lengths = Add("the lengths", 1, model.Lengths.Count * sizeof(long));
                RowLengths = Add("the lengths", maxRows, Lengths.Size);
                RowStatuses = Add("the statuses", maxRows, sizeof(Status));
            }
            catch
            {
                Unpin();
                throw;
            }

            RunBuffer AddTensor(TensorInfo tensor) =>
                Add(tensor.Label, tensor.Batching == Batching.None ? 1 : maxRows, tensor.RowBytes);
        }

        public RunBuffer[] Inputs { get; }
        public RunBuffer[] Outputs { get; }
        public RunBuffer Lengths { get; }
        public RunBuffer RowLengths { get; }
        public RunBuffer RowStatuses { get; }

        /// <summary>A run over these buffers. It gives every input, and you may then take some away.</summary>
        public jink_run MakeRun(int rows, ReadOnlySpan<ulong> rowKeys, ReadOnlySpan<ulong> rowTicks)
        {
            var run = new jink_run
            {
                rows = (nuint)rows,
                inputs = (jink_input*)inputTable.Address,
                input_count = (nuint)Inputs.Length,
                outputs = (jink_output*)outputTable.Address,
                output_count = (nuint)Outputs.Length,
                keys = CopyPerRow("keys", rowKeys, rows, keys),
                ticks = CopyPerRow("ticks", rowTicks, rows, ticks),
                length_count = (uint)(Lengths.Size / sizeof(long)),
                lengths = (long*)Lengths.Address,
                row_lengths = (long*)RowLengths.Address,
                row_statuses = (Status*)RowStatuses.Address,
            };
            for (int index = 0; index < Inputs.Length; ++index)
            {
                run.inputs[index] = new() { data = Inputs[index].Address, size = (nuint)Inputs[index].Size };
            }
            for (int index = 0; index < Outputs.Length; ++index)
            {
                run.outputs[index] = new() { data = Outputs[index].Address, size = (nuint)Outputs[index].Size };
            }
            return run;
        }

        public void Unpin()
        {
            foreach (RunBuffer buffer in all) buffer.Unpin();
        }

        private static ulong* CopyPerRow(string what, ReadOnlySpan<ulong> values, int rows, RunBuffer buffer)
        {
            if (values.IsEmpty) return null;
            if (values.Length != rows)
            {
                throw new JinkException(Status.Argument, $"there are {values.Length} {what} for {rows} rows");
            }
            values.CopyTo(buffer.As<ulong>());
            return (ulong*)buffer.Address;
        }

        private RunBuffer Add(string label, int rows, long rowBytes)
        {
            var buffer = new RunBuffer(label, rows, rowBytes);
            all.Add(buffer);
            return buffer;
        }
    }
}
