using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

namespace Jink.Tests
{
    /// <summary>Replays what record.c wrote for each model. Every way of running must give the same bytes.</summary>
    internal static class BitsTests
    {
        private const int Runs = 3, Rows = 3, Seed = 7;

        [Test]
        public static void RunnerGivesTheBitsOfTheCApi() => ReplayRunner(runner => runner.Run(Rows));

        [Test]
        public static void PoolChangesNoBit()
        {
            using var pool = new Pool(2, WaitPolicy.Block);
            ReplayRunner(runner => runner.Run(Rows, pool));
        }

        [Test]
        public static void SlicesChangeNoBit() => ReplayRunner(runner =>
        {
            runner.Begin(Rows);
            ulong slice = (runner.WorkLeft / 5) + 1;
            while (!runner.Resume(slice)) { }
        });

        // Agents 0, 1 and 2 have the keys and ticks that those rows have by default.
        [Test]
        public static void CrowdGivesTheBitsOfTheCApi() => Replay(model => new CrowdPlayer(model));

        private static void ReplayRunner(Action<Runner> run) => Replay(model => new RunnerPlayer(model, run));

        private static void Replay(Func<Model, IPlayer> makePlayer)
        {
            string[] records = Directory.GetFiles("cases", "*.record");
            Expect.That(records.Length > 0, "there are records");
            foreach (string path in records)
            {
                using var model = Model.LoadFile(Path.ChangeExtension(path, ".jink"));
                using var record = new BinaryReader(File.OpenRead(path));
                using IPlayer player = makePlayer(model);
                for (int run = 0; run < Runs; ++run) ReplayRun(model, player, record, $"run {run} of {path}");
                Expect.Equal(record.BaseStream.Position, record.BaseStream.Length);
            }
        }

        private static void ReplayRun(Model model, IPlayer player, BinaryReader record, string label)
        {
            for (int input = 0; input < model.Inputs.Count; ++input)
            {
                TensorInfo tensor = model.Inputs[input];
                if (!tensor.IsNoise && tensor.StatePartner is null) Typed.For(tensor).Write(player, input, ReadRows());
            }
            player.Run();
            for (int output = 0; output < model.Outputs.Count; ++output)
            {
                TensorInfo tensor = model.Outputs[output];
                byte[][] expected = ReadRows();
                for (int row = 0; row < Rows; ++row)
                {
                    byte[] actual = Typed.For(tensor).Read(player, output, row);
                    Expect.That(actual.SequenceEqual(expected[row]), $"row {row} of '{tensor.Name}' agrees in {label}");
                }
            }

            byte[][] ReadRows() =>
                Enumerable.Range(0, Rows).Select(_ => record.ReadBytes(record.ReadInt32())).ToArray();
        }

        private static long Halfway(LengthInfo length) => (length.Min + length.Max) / 2;

        private interface IPlayer : IDisposable
        {
            void Write<T>(int input, T[][] rows) where T : unmanaged;
            void Run();
            ReadOnlySpan<T> Read<T>(int output, int row) where T : unmanaged;
        }

        private sealed class RunnerPlayer : IPlayer
        {
            private readonly Runner runner;
            private readonly Action<Runner> run;

            public RunnerPlayer(Model model, Action<Runner> run)
            {
                this.run = run;
                runner = new Runner(model, Rows) { Seed = Seed };
                foreach (LengthInfo length in model.Lengths.Where(length => !length.IsComputed))
                {
                    runner.SetLength(model.FindLength(length.Name), Halfway(length));
                }
            }

            public void Write<T>(int input, T[][] rows) where T : unmanaged
            {
                bool isShared = runner.Model.Inputs[input].Batching == Batching.None;
                runner.Write<T>(input, isShared ? rows[0] : rows.SelectMany(row => row).ToArray());
            }

            public void Run() => run(runner);

            public ReadOnlySpan<T> Read<T>(int output, int row) where T : unmanaged => runner.ReadRow<T>(output, row);

            public void Dispose() => runner.Dispose();
        }

        private sealed class CrowdPlayer : IPlayer
        {
            private readonly Crowd crowd;

            public CrowdPlayer(Model model) => crowd = Cases.MakeCrowd(model, Rows, Seed);

            public void Write<T>(int input, T[][] rows) where T : unmanaged
            {
                Model model = crowd.Model;
                TensorInfo tensor = model.Inputs[input];
                long[] shape = tensor.Dimensions
                    .Select((name, axis) =>
                        name == "" ? tensor.Shape[axis] : Halfway(model.Lengths[model.FindLength(name)]))
                    .ToArray();
                for (int row = 0; row < Rows; ++row) crowd.Observe<T>((ulong)row, input, rows[row], shape);
            }

            public void Run() => crowd.Run();

            public ReadOnlySpan<T> Read<T>(int output, int row) where T : unmanaged
            {
                var action = new T[crowd.CountElements((ulong)row, output)];
                crowd.Read<T>((ulong)row, output, action);
                return action;
            }

            public void Dispose() => crowd.Dispose();
        }

        /// <summary>Goes between bytes and the C# type of a tensor's elements.</summary>
        private abstract class Typed
        {
            public static Typed For(TensorInfo tensor) => tensor.Type switch
            {
                ElementType.F32 => new Typed<float>(),
                ElementType.F64 => new Typed<double>(),
                ElementType.Bool => new Typed<bool>(),
                ElementType.I8 => new Typed<sbyte>(),
                ElementType.U8 => new Typed<byte>(),
                ElementType.I16 => new Typed<short>(),
                ElementType.U16 or ElementType.F16 => new Typed<ushort>(),
                ElementType.I32 => new Typed<int>(),
                ElementType.U32 => new Typed<uint>(),
                ElementType.I64 => new Typed<long>(),
                _ => new Typed<ulong>(),
            };

            public abstract void Write(IPlayer player, int input, byte[][] rows);
            public abstract byte[] Read(IPlayer player, int output, int row);
        }

        private sealed class Typed<T> : Typed where T : unmanaged
        {
            public override void Write(IPlayer player, int input, byte[][] rows) =>
                player.Write(input, rows.Select(row => MemoryMarshal.Cast<byte, T>(row).ToArray()).ToArray());

            public override byte[] Read(IPlayer player, int output, int row) =>
                MemoryMarshal.AsBytes(player.Read<T>(output, row)).ToArray();
        }
    }
}
