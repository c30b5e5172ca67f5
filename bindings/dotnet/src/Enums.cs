namespace Jink
{
    /// <summary>Why a call failed, as in the C API's jink_status.</summary>
    public enum Status
    {
        Ok = 0,
        /// <summary>Not an error: the run has work left.</summary>
        Paused = 1,
        /// <summary>A wrong size, type, name or option.</summary>
        Argument = 2,
        /// <summary>The call does not fit the object's state, such as a read before any run.</summary>
        Order = 3,
        Memory = 4,
        /// <summary>A file cannot be read or written, or a native library cannot be loaded.</summary>
        File = 5,
        /// <summary>The bytes are foreign, cut short or damaged.</summary>
        Format = 6,
        /// <summary>The bytes come from a later release, or the native library from an earlier one.</summary>
        Version = 7,
        Limit = 8,
        Unsupported = 9,
        /// <summary>The operating system refused, as it may a priority.</summary>
        System = 10,
        UnknownAgent = 11,
        DuplicateAgent = 12,
        /// <summary>The capacity that was reserved is used up.</summary>
        Full = 13,
        /// <summary>An input or an observation was left unwritten.</summary>
        Unwritten = 14,
        /// <summary>A model or a snapshot does not fit the crowd.</summary>
        Incompatible = 15,
        /// <summary>A length is outside its bounds, or does not agree with another.</summary>
        Length = 16,
        /// <summary>An index that comes from an input, such as a token id, is out of range.</summary>
        Index = 17,
    }

    /// <summary>A tensor's elements. Each is the C# type of that size, and F16 is a ushort of its bits.</summary>
    public enum ElementType { F32, F16, F64, Bool, I8, U8, I16, U16, I32, U32, I64, U64 }

    /// <summary>How rows make up the tensor that the source model knows.</summary>
    public enum Batching
    {
        /// <summary>Joined along the batch axis.</summary>
        Axis,
        /// <summary>Stacked along a new first axis.</summary>
        Stacked,
        /// <summary>One tensor serves all rows, as with a sample rate.</summary>
        None,
    }

    /// <summary>Instruction sets. All give the same bits.</summary>
    public enum Isa { Best, Portable, Avx2, Avx512, Neon, Wasm }

    /// <summary>How plans cover a run's rows. Every strategy gives the same bits.</summary>
    public enum Strategy
    {
        /// <summary>The cheapest cover: 20 rows are 8 + 8 + 4.</summary>
        Split,
        /// <summary>Always the largest plan.</summary>
        Pad,
        /// <summary>A row at a time.</summary>
#pragma warning disable CA1720 // The C API's word, and not the type's.
        Single,
#pragma warning restore CA1720
        /// <summary>A plan for each row count.</summary>
        Exact,
    }

    /// <summary>What a pool's worker does between requests. docs/latency.md says how to choose.</summary>
    public enum WaitPolicy { Paced, Spin, Yield, Block, Hybrid }

    /// <summary>Of a pool's workers.</summary>
    public enum Priority { Normal, Low, High, Realtime }

#pragma warning disable CA1720 // These are the values of cook's flags.
    /// <summary>How a cooked file stores its weights.</summary>
    public enum Weights { F32, F16, Int8, Int4 }

    /// <summary>The arithmetic of matrix products and convolutions. See docs/precision.md.</summary>
    public enum Precision { F32, Int16, Int8, Auto }
#pragma warning restore CA1720
}
