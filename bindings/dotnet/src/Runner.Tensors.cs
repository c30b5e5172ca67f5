using System;
using Jink.Native;
using static Jink.Native.Api;

namespace Jink
{
    // What goes into a run, and what comes out.
    public sealed unsafe partial class Runner
    {
        /// <summary>Copies an input's rows. They serve every run until you write the input again.</summary>
        public void Write<T>(int input, ReadOnlySpan<T> rows) where T : unmanaged
        {
            TensorInfo tensor = Model.Input(input);
            tensor.RequireType<T>();
            if (tensor.StatePartner is not null)
            {
                throw new JinkException(
                    Status.Argument, $"{tensor.Label} is state, which the runner carries: change it through State");
            }
            Span<T> room = buffers.Inputs[input].As<T>();
            if (rows.Length > room.Length)
            {
                throw new JinkException(
                    Status.Argument,
                    $"{tensor.Label} has room for {room.Length} elements with maxRows = {MaxRows}, not {rows.Length}");
            }
            lock (handle)
            {
                RequireIdle();
                rows.CopyTo(room);
                writtenBytes[input] = (long)rows.ByteCount();
            }
        }

        /// <inheritdoc cref="Write{T}"/>
        public void Write(int input, ReadOnlySpan<float> rows) => Write<float>(input, rows);

        /// <summary>Gives a length its value for all rows, until you set it again.</summary>
        public void SetLength(int length, long value)
        {
            LengthInfo info = Model.Length(length);
            if (info.IsComputed)
            {
                throw new JinkException(Status.Argument, $"length '{info.Name}' is computed by the model");
            }
            if (value < info.Min || value > info.Max)
            {
                throw new JinkException(
                    Status.Length, $"length '{info.Name}' is {value}, and must be from {info.Min} to {info.Max}");
            }
            lock (handle)
            {
                RequireIdle();
                buffers.Lengths.As<long>()[length] = value;
            }
        }

        /// <summary>A state input's <see cref="MaxRows"/> rows, to save or to change. They start as zeros.</summary>
        public Span<T> State<T>(int input) where T : unmanaged
        {
            RequireIdle();
            TensorInfo tensor = Model.Input(input);
            if (tensor.StatePartner is null) throw new JinkException(Status.Argument, $"{tensor.Label} is not state");
            tensor.RequireType<T>();
            return buffers.Inputs[input].As<T>();
        }

        /// <summary>Zeroes the state of every row.</summary>
        public void ResetState()
        {
            lock (handle)
            {
                RequireIdle();
                for (int input = 0; input < Model.Inputs.Count; ++input)
                {
                    if (Model.Inputs[input].StatePartner is not null) buffers.Inputs[input].As<byte>().Clear();
                }
            }
        }

        /// <summary>All the last run's rows of an output. The next run overwrites them.</summary>
        public ReadOnlySpan<T> Read<T>(int output) where T : unmanaged
        {
            int rowElements = ReadRow<T>(output, 0).Length;
            TensorInfo tensor = Model.Outputs[output];
            int rows = tensor.Batching == Batching.None ? 1 : finishedRows;
            if (tensor.IsComputed && rows > 1)
            {
                throw new JinkException(Status.Argument, $"each row of {tensor.Label} has its own size: use ReadRow");
            }
            for (int row = 1; row < rows; ++row) RequireFinished(row);
            return buffers.Outputs[output].As<T>().Slice(0, rows * rowElements);
        }

        /// <summary>One of those rows, at its real size.</summary>
        public ReadOnlySpan<T> ReadRow<T>(int output, int row) where T : unmanaged
        {
            TensorInfo tensor = Model.Output(output);
            tensor.RequireType<T>();
            RequireFinished(row);
            long elements = tensor.Varies ? MeasureOutput(output, row, null) / sizeof(T) : tensor.RowElements;
            long stride = tensor.Batching == Batching.None ? 0 : tensor.IsComputed ? tensor.RowElements : elements;
            return buffers.Outputs[output].As<T>().Slice((int)(row * stride), (int)elements);
        }

        /// <summary>Writes a row's real shape. `shape` has an entry for each axis.</summary>
        public void GetShape(int output, int row, Span<long> shape)
        {
            Model.Output(output).RequireRank(shape.Length);
            RequireFinished(row);
            fixed (long* extents = shape) MeasureOutput(output, row, extents);
        }

        /// <summary>Ok, or why this row of the last run failed.</summary>
        public Status RowStatus(int row)
        {
            RequireIdle();
            if (finishedRows == 0) throw new JinkException(Status.Order, "there is no finished run to read");
            if (row >= 0 && row < finishedRows) return buffers.RowStatuses.As<Status>()[row];
            throw new JinkException(Status.Argument, $"there is no row {row}: the last run had {finishedRows}");
        }

        private long MeasureOutput(int output, int row, long* shape)
        {
            long* lengths = (long*)buffers.RowLengths.Address + (row * Model.Lengths.Count);
            return (long)jink_model_output_size(Model.Handle, (nuint)output, lengths, shape);
        }

        private void RequireFinished(int row)
        {
            Status status = RowStatus(row);
            if (status != Status.Ok) throw new JinkException(status, $"row {row} failed, and has no outputs");
        }

        private void RequireLengths()
        {
            Span<long> values = buffers.Lengths.As<long>();
            for (int length = 0; length < values.Length; ++length)
            {
                if (values[length] != Unset || Model.Lengths[length].IsComputed) continue;
                throw new JinkException(Status.Length, $"length '{Model.Lengths[length].Name}' needs SetLength");
            }
        }

        private void RequireWritten(int input, int rows)
        {
            TensorInfo tensor = Model.Inputs[input];
            long written = writtenBytes[input];
            if (written == Unset) throw new JinkException(Status.Unwritten, $"{tensor.Label} has not been written");

            long rowBytes = tensor.RowBytes;
            if (tensor.Varies)
            {
                nuint size = jink_model_input_size(Model.Handle, (nuint)input, (long*)buffers.Lengths.Address, null);
                if (size == None) return; // The lengths disagree, and the library will say how.
                rowBytes = (long)size;
            }
            if (tensor.Batching == Batching.None) rows = 1;
            if (written == rows * rowBytes) return;

            long elementBytes = (long)jink_type_size(tensor.Type);
            throw new JinkException(
                Status.Argument,
                $"{tensor.Label} needs {rows} × {rowBytes / elementBytes} elements, and has {written / elementBytes}");
        }
    }
}
