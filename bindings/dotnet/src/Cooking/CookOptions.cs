using System.Collections.Generic;

namespace Jink
{
    /// <summary>
    /// How to cook. Each property is one of the `cook` program's flags, which docs/tools.md explains.
    /// </summary>
    public sealed class CookOptions
    {
        /// <summary>--batch: the row counts to make plans for.</summary>
        public IList<int> PlanRows { get; } = new List<int>();

        /// <summary>
        /// --shape: for an input, its sizes or names between commas, with N for the batch, as in "N,T,80".
        /// </summary>
        public IDictionary<string, string> Shapes { get; } = new Dictionary<string, string>();

        /// <summary>--dim: the sizes of a named dimension. With Least below Most, each run has its own.</summary>
        public IDictionary<string, (long Least, long Most)> Dims { get; } = new Dictionary<string, (long, long)>();

        /// <summary>--bound: the most for each length or loop that the data decide.</summary>
        public long Bound { get; set; }

        /// <summary>--stream: the dimension to run a block at a time, and the sizes that a block may have.</summary>
        public (string Name, long Least, long Most)? Stream { get; set; }

        /// <summary>--freeze: for an input, one number for all elements, or one for each between commas.</summary>
        public IDictionary<string, string> Frozen { get; } = new Dictionary<string, string>();

        /// <summary>--output: tensors, inner ones included, to replace the model's outputs.</summary>
        public IList<string> Outputs { get; } = new List<string>();

        /// <summary>--state: what one run writes to the output is what the next reads from the input.</summary>
        public IList<(string Output, string Input)> States { get; } = new List<(string, string)>();

        /// <summary>--keep-state: makes those pairs kept state.</summary>
        public bool KeepState { get; set; }

        /// <summary>--noise: inputs that Jink can fill with standard normal noise.</summary>
        public IList<string> Noise { get; } = new List<string>();

        /// <summary>--weights.</summary>
        public Weights Weights { get; set; }

        /// <summary>--precision.</summary>
        public Precision Precision { get; set; }

        /// <summary>--max-error: the cook fails if an output is further than this from f32's. 0 for no limit.</summary>
        public double MaxError { get; set; }

        /// <summary>--input: for an input, real rows to measure that error on, in place of random ones.</summary>
        public IDictionary<string, (long[] Shape, float[] Values)> Samples { get; } =
            new Dictionary<string, (long[], float[])>();

        /// <summary>Measures the error even without <see cref="MaxError"/> and <see cref="Samples"/>.</summary>
        public bool MeasureError { get; set; }

        /// <summary>--strip-names.</summary>
        public bool StripNames { get; set; }

        /// <summary>--no-optimize.</summary>
        public bool SkipOptimizer { get; set; }

        /// <summary>--no-winograd.</summary>
        public bool SkipWinograd { get; set; }

        /// <summary>--no-conventions.</summary>
        public bool SkipConventions { get; set; }

        /// <summary>--limit: by its name, such as "tensor-bytes".</summary>
        public IDictionary<string, ulong> Limits { get; } = new Dictionary<string, ulong>();

        /// <summary>
        /// Reads flags as `cook` takes them, such as "--dim T=1..128 --weights f16". A refusal's advice is in these
        /// words, so an editor needs only a text field for them.
        /// </summary>
        public static CookOptions Parse(string flags) => CookFlags.Parse(flags);
    }
}
