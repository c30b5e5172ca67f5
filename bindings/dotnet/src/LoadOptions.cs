using System.Collections.Generic;
using System.Linq;
using Jink.Native;

namespace Jink
{
    /// <summary>How to load a cooked file. A limit of 0 stands for its default, which jink/model.h gives.</summary>
    public sealed class LoadOptions
    {
        /// <summary>The row counts to make plans for, in place of those in the file.</summary>
        public IList<int> PlanRows { get; } = new List<int>();

        /// <summary>One that this CPU lacks is an error.</summary>
        public Isa Isa { get; set; }

        /// <summary>For games whose packages are signed. Damaged weights then give wrong numbers.</summary>
        public bool SkipWeightsChecksum { get; set; }

        public ulong MaxFileBytes { get; set; }
        public ulong MaxArenaBytes { get; set; }
        public ulong MaxSteps { get; set; }
        public ulong MaxRepeatCount { get; set; }
        public ulong MaxWork { get; set; }

        internal unsafe jink_load_options ToNative(PinnedCopies copies) => new()
        {
            plan_rows = PlanRows.Count == 0 ? null : copies.Array(PlanRows.Select(rows => (uint)rows)),
            plan_count = (nuint)PlanRows.Count,
            isa = Isa,
            skip_weights_checksum = SkipWeightsChecksum.ToByte(),
            copy = true.ToByte(), // The collector may move the caller's bytes.
            limits = new jink_load_limits
            {
                file_bytes = MaxFileBytes,
                arena_bytes = MaxArenaBytes,
                steps = MaxSteps,
                repeat_count = MaxRepeatCount,
                work = MaxWork,
            },
        };
    }
}
