using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;
using Jink.Native;

namespace Jink
{
    /// <summary>From <see cref="CookOptions"/> to the C API's struct.</summary>
    internal static unsafe class CookMarshalling
    {
        private const long Batch = -1; // JINK_BATCH.

        public static jink_cook_options ToNative(CookOptions options, PinnedCopies copies)
        {
            var axisNames = new List<jink_cook_axis_name>();
            jink_cook_shape* shapes = copies.Array(
                options.Shapes.Select(shape => ToShape(shape.Key, shape.Value, axisNames, copies)));
            return new jink_cook_options
            {
                plan_rows = copies.Array(options.PlanRows.Select(rows => (uint)rows)),
                plan_count = (nuint)options.PlanRows.Count,
                shapes = shapes,
                shape_count = (nuint)options.Shapes.Count,
                axis_names = copies.Array(axisNames),
                axis_name_count = (nuint)axisNames.Count,
                dims = copies.Array(options.Dims.Select(dim => ToDim(dim.Key, dim.Value.Least, dim.Value.Most))),
                dim_count = (nuint)options.Dims.Count,
                bound = options.Bound,
                stream = options.Stream is var (name, least, most)
                    ? copies.Array(new[] { ToDim(name, least, most) })
                    : null,
                frozen = copies.Array(options.Frozen.Select(frozen => new jink_cook_value
                {
                    input = copies.Text(frozen.Key, "input"),
                    text = copies.Text(frozen.Value, "value"),
                })),
                frozen_count = (nuint)options.Frozen.Count,
                outputs = copies.Array(options.Outputs.Select(output => copies.Text(output, "output"))),
                output_count = (nuint)options.Outputs.Count,
                states = copies.Array(options.States.Select(state => new jink_cook_state
                {
                    output = copies.Text(state.Output, "output"),
                    input = copies.Text(state.Input, "input"),
                })),
                state_count = (nuint)options.States.Count,
                keep_state = options.KeepState.ToByte(),
                noise = copies.Array(options.Noise.Select(input => copies.Text(input, "input"))),
                noise_count = (nuint)options.Noise.Count,
                weights = options.Weights,
                precision = options.Precision,
                max_error = options.MaxError,
                measure_error = options.MeasureError.ToByte(),
                samples = copies.Array(options.Samples.Select(sample => new jink_cook_value
                {
                    input = copies.Text(sample.Key, "input"),
                    type = ElementType.F32,
                    shape = copies.Array(sample.Value.Shape),
                    rank = (nuint)sample.Value.Shape.Length,
                    data = copies.Array(sample.Value.Values),
                    size = Marshalling.ByteCount<float>(sample.Value.Values),
                })),
                sample_count = (nuint)options.Samples.Count,
                strip_names = options.StripNames.ToByte(),
                skip_optimizer = options.SkipOptimizer.ToByte(),
                skip_winograd = options.SkipWinograd.ToByte(),
                skip_conventions = options.SkipConventions.ToByte(),
                limits = ToLimits(options.Limits),
            };

            jink_cook_dim ToDim(string name, long least, long most) =>
                new() { name = copies.Text(name, "dimension"), least = least, most = most };
        }

        // "N,3,height,width" or "1x3x224x224". Adds the names to `axisNames`.
        private static jink_cook_shape ToShape(
            string input, string text, List<jink_cook_axis_name> axisNames, PinnedCopies copies)
        {
            IntPtr inputName = copies.Text(input, "input");
            bool hasCrosses = Regex.IsMatch(text, @"^\s*([Nn]|-1|[0-9]+)\s*[xX][^,]*$");
            string[] items = Regex.Split(text.Trim(), hasCrosses ? @"\s*[xX]\s*" : @"\s*,\s*");
            long[] extents = new long[items.Length];
            for (int axis = 0; axis < items.Length; ++axis)
            {
                string item = items[axis];
                if (item is "N" or "n" or "-1")
                {
                    extents[axis] = Batch;
                }
                else if (Regex.IsMatch(item, "^[^-+.?*0-9]") && item != "None")
                {
                    IntPtr name = copies.Text(item, "dimension");
                    axisNames.Add(new jink_cook_axis_name { input = inputName, axis = (nuint)axis, name = name });
                }
                else if (!long.TryParse(item, NumberStyles.None, CultureInfo.InvariantCulture, out extents[axis]))
                {
                    throw new JinkException(
                        Status.Argument,
                        $"--shape {input}: expected sizes or names between commas, with N for the batch, not '{item}'");
                }
            }
            return new() { input = inputName, extents = copies.Array(extents), rank = (nuint)items.Length };
        }

        private static jink_cook_limits ToLimits(IDictionary<string, ulong> limits)
        {
            jink_cook_limits native = default;
            foreach ((string name, ulong value) in limits)
            {
                switch (name)
                {
                    case "file-bytes": native.file_bytes = value; break;
                    case "tensor-bytes": native.tensor_bytes = value; break;
                    case "arena-bytes": native.arena_bytes = value; break;
                    case "fold-bytes": native.fold_bytes = value; break;
                    case "rank": native.rank = value; break;
                    case "nodes": native.nodes = value; break;
                    case "nesting": native.nesting = value; break;
                    case "repeat-count": native.repeat_count = value; break;
                    default:
                        throw new JinkException(
                            Status.Argument,
                            $"--limit: the cook has no limit '{name}'. It has file-bytes, tensor-bytes, arena-bytes, " +
                            "fold-bytes, rank, nodes, nesting and repeat-count");
                }
            }
            return native;
        }
    }
}
