using System.Collections.Generic;
using Jink.Native;

namespace Jink
{
    /// <summary>One of a model's inputs or outputs.</summary>
    public sealed class TensorInfo
    {
        internal unsafe TensorInfo(string kind, jink_tensor_info* tensor)
        {
            Name = tensor->name.ToText();
            Label = $"{kind} '{Name}'";
            Type = tensor->type;
            Batching = tensor->batching;
            BatchAxis = tensor->batch_axis.ToIndex();
            Shape = Marshalling.ListOf(tensor->rank, axis => tensor->shape[axis]);
            RowElements = (long)tensor->row_elements;
            RowBytes = (long)tensor->row_bytes;
            StatePartner = tensor->state_partner.ToIndex();
            IsNoise = tensor->noise != 0;
            IsKept = tensor->kept != 0;
            IsCache = tensor->cache != 0;
            Varies = tensor->varies != 0;
            IsComputed = tensor->computed != 0;
            Dimensions = Marshalling.ListOf(tensor->rank, axis => Varies ? tensor->dimensions[axis].ToText() : "");
            StreamAxis = tensor->stream_axis.ToIndex();
            Delay = tensor->delay;
        }

        public string Name { get; }
        public ElementType Type { get; }
        public Batching Batching { get; }
        public int? BatchAxis { get; }

        /// <summary>
        /// Of one row. Where lengths shape the tensor, this and the row's size are the most they can be.
        /// </summary>
        public IReadOnlyList<long> Shape { get; }
        public long RowElements { get; }
        public long RowBytes { get; }

        /// <summary>Recurrent state: for an input, the output that gives its next value, and the reverse.</summary>
        public int? StatePartner { get; }

        /// <summary>An input that Jink can fill with standard normal noise.</summary>
        public bool IsNoise { get; }

        /// <summary>State whose layout is Jink's own. All zeros is a fresh start.</summary>
        public bool IsKept { get; }

        /// <summary>Kept state that begins with its count of tokens, a long.</summary>
        public bool IsCache { get; }

        /// <summary>Whether its shape depends on any length.</summary>
        public bool Varies { get; }

        /// <summary>Whether it depends on a computed length, so that each row has a shape of its own.</summary>
        public bool IsComputed { get; }

        /// <summary>For each axis, its formula, such as "2*frames + 1". Empty where the axis is fixed.</summary>
        public IReadOnlyList<string> Dimensions { get; }

        /// <summary>In a model that streams, the axis along which the blocks follow each other.</summary>
        public int? StreamAxis { get; }

        /// <summary>How many elements of an output's stream come before the source's first.</summary>
        public long Delay { get; }

        /// <summary>For messages, such as "input 'senses'".</summary>
        internal string Label { get; }

        internal void RequireType<T>() where T : unmanaged
        {
            ElementType? given = Element<T>.Type;
            if (given == Type || (given == ElementType.U16 && Type == ElementType.F16)) return;
            string givenName = given is ElementType type ? Api.jink_type_name(type).ToText() : typeof(T).ToString();
            throw new JinkException(
                Status.Argument, $"{Label} is {Api.jink_type_name(Type).ToText()}, and not {givenName}");
        }

        internal void RequireRank(int rank)
        {
            if (rank == Shape.Count) return;
            throw new JinkException(Status.Argument, $"{Label} has {Shape.Count} axes, and not {rank}");
        }

        private static class Element<T> where T : unmanaged
        {
            public static readonly ElementType? Type = default(T) switch
            {
                float => ElementType.F32,
                double => ElementType.F64,
                bool => ElementType.Bool,
                sbyte => ElementType.I8,
                byte => ElementType.U8,
                short => ElementType.I16,
                ushort => ElementType.U16,
                int => ElementType.I32,
                uint => ElementType.U32,
                long => ElementType.I64,
                ulong => ElementType.U64,
                _ => null,
            };
        }
    }

    /// <summary>A size that changes from run to run. See docs/lengths.md.</summary>
    public sealed class LengthInfo
    {
        internal unsafe LengthInfo(jink_length_info* length)
        {
            Name = length->name.ToText();
            Min = length->min;
            Max = length->max;
            IsComputed = length->computed != 0;
        }

        public string Name { get; }
        public long Min { get; }
        public long Max { get; }

        /// <summary>Whether the model finds it, for each row. Otherwise a run gives it, for all rows.</summary>
        public bool IsComputed { get; }
    }
}
