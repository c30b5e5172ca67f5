using System;
using System.IO;
using System.Linq;
using static Jink.Tests.Cases;

namespace Jink.Tests
{
    internal static class RunnerTests
    {
        [Test]
        public static void AModelDescribesItself()
        {
            using Model shoal = Load("shoal"), image = Load("image"), narrow = Load("narrow");
            TensorInfo memory = shoal.Inputs[shoal.FindInput("recurrent_in")];
            Expect.Equal((memory.Type, memory.BatchAxis, memory.RowBytes), (ElementType.F32, 0, 128));
            Expect.Equal(memory.StatePartner, shoal.FindOutput("recurrent_out"));
            Expect.Equal(shoal.Inputs[Senses].StatePartner, null);
            Expect.Equal(shoal.Metadata["actions"], "turn, thrust");
            Expect.Elements(image.Inputs[0].Shape.ToArray(), 1, 4, 6);
            Expect.Elements(image.Inputs[0].Dimensions.ToArray(), "", "höhe", "image width");
            Expect.Elements(narrow.PlanRows.ToArray(), 1, 3);
        }

        [Test]
        public static void LoadingTakesOptionsAndCopiesTheBytes()
        {
            byte[] bytes = File.ReadAllBytes("cases/lookup.jink");
            using var model = Model.Load(bytes, new LoadOptions { Isa = Isa.Portable, PlanRows = { 5 } });
            Expect.Refusal(Status.Limit, "file", () => Model.Load(bytes, new LoadOptions { MaxFileBytes = 100 }));
            bytes.AsSpan().Clear();
            Expect.Equal((model.Isa, model.PlanRows.Single()), (Isa.Portable, 5));

            using var runner = new Runner(model, 2);
            runner.Write<long>(0, Of(2L, 0L));
            runner.Run(2);
            Expect.Elements(runner.Read<float>(0), 5, 6, 1, 2);
        }

        [Test]
        public static void BadFilesAreRefused()
        {
            byte[] bytes = File.ReadAllBytes("cases/shoal.jink");
            Expect.Refusal(Status.File, "größe.jink", () => Model.LoadFile("größe.jink"));
            Expect.Refusal(Status.Argument, "null character", () => Model.LoadFile("cases/shoal.jink\0.bak"));
            Expect.Refusal(Status.Format, "cook", () => Model.LoadFile("cases/dense.onnx"));
            Expect.Refusal(Status.Format, "", () => Model.Load(bytes.AsSpan(0, 1000)));
            Expect.Refusal(Status.Format, "", () => Model.Load(Array.Empty<byte>()));
            Expect.Throws<ArgumentNullException>(() => Model.LoadFile(null!));
        }

        [Test]
        public static void WrongNamesTypesAndSizesAreRefused()
        {
            using Model model = Load("shoal");
            using var runner = new Runner(model, 2);
            Expect.Refusal(Status.Argument, "has 'senses', 'recurrent_in'", () => model.FindInput("sense"));
            Expect.Refusal(Status.Argument, "maxRows is 0", () => _ = new Runner(model, 0));
            Expect.Refusal(Status.Limit, "2 GiB", () => _ = new Runner(model, int.MaxValue));
            Expect.Refusal(Status.Argument, "strategy", () => _ = new Runner(model, 1, (Strategy)9));
            Expect.Refusal(Status.Argument, "no input -1", () => runner.Write(-1, new float[12]));
            Expect.Refusal(Status.Argument, "is f32, and not i32", () => runner.Write<int>(Senses, new int[12]));
            Expect.Refusal(Status.Argument, "not System.Decimal", () => runner.Write<decimal>(Senses, new decimal[3]));
            Expect.Refusal(Status.Argument, "room for 24", () => runner.Write(Senses, new float[25]));
            Expect.Refusal(Status.Argument, "is state", () => runner.Write(Memory, new float[32]));
            Expect.Refusal(Status.Argument, "is not state", () => runner.State<float>(Senses));
            Expect.Refusal(Status.Unwritten, "'senses'", () => runner.Run());
            Expect.Refusal(Status.Order, "no finished run", () => runner.Read<float>(Actions));

            runner.Write(Senses, new float[12]);
            runner.Run();
            Expect.Refusal(Status.Argument, "needs 2 × 12 elements, and has 12", () => runner.Run(2));
            Expect.Refusal(Status.Argument, "3 rows", () => runner.Run(3));
            Expect.Refusal(Status.Argument, "-1 rows", () => runner.Run(-1));
            Expect.Refusal(Status.Argument, "2 keys for 1 rows", () => runner.Run(keys: new ulong[2]));
            Expect.Refusal(Status.Argument, "no row 1", () => runner.ReadRow<float>(Actions, 1));
            Expect.Refusal(Status.Argument, "2 axes", () => runner.GetShape(Actions, 0, new long[1]));
            Expect.Equal(runner.Read<float>(Actions).Length, 2);
        }

        [Test]
        public static void StateIsCarriedChangedAndReset()
        {
            using Model model = Load("noisy");
            using Runner runner = MakeNoisyRunner(model);
            int next = model.FindOutput("next");
            runner.Run();
            runner.Run();
            Expect.Elements(runner.Read<float>(next), 2, 4);
            runner.State<float>(model.FindInput("sum"))[1] = 100;
            runner.Run();
            Expect.Elements(runner.Read<float>(next), 3, 102);
            runner.ResetState();
            runner.Run();
            Expect.Elements(runner.Read<float>(next), 1, 2);
        }

        [Test]
        public static void NoiseFollowsKeysAndTicksUnlessItIsOffOrWritten()
        {
            using Model model = Load("noisy");
            using Runner runner = MakeNoisyRunner(model);
            Expect.Equal(Draw(key: 1, tick: 2), Draw(key: 1, tick: 2));
            Expect.That(Draw(key: 1, tick: 2) != Draw(key: 3, tick: 2), "the key counts");
            Expect.That(Draw(key: 1, tick: 2) != Draw(key: 1, tick: 3), "the tick counts");
            runner.NoiseOff = true;
            Expect.Equal(Draw(key: 1, tick: 2), 10);
            runner.Write(model.FindInput("jitter"), Floats(5, 5));
            Expect.Equal(Draw(key: 1, tick: 2), 15);

            float Draw(ulong key, ulong tick)
            {
                runner.Run(keys: Of(key), ticks: Of(tick));
                return runner.Read<float>(model.FindOutput("y"))[0];
            }
        }

        [Test]
        public static void GivenLengthsShapeTheRows()
        {
            using Model model = Load("frames");
            using var runner = new Runner(model, 2);
            int length = model.FindLength("T");
            runner.Write(0, Floats(1, 2, 3, 4));
            Expect.Refusal(Status.Length, "'T' needs SetLength", () => runner.Run());
            Expect.Refusal(Status.Length, "from 0 to 8", () => runner.SetLength(length, 9));

            runner.SetLength(length, 1);
            runner.Run(2);
            Expect.Elements(runner.Read<float>(0), -1, -2, -3, -4);
            Expect.Elements(runner.ReadRow<float>(0, 1), -3, -4);
            Expect.Refusal(Status.Argument, "needs 1 × 2 elements, and has 4", () => runner.Run());

            runner.SetLength(length, 0);
            long[] shape = new long[3];
            runner.GetShape(0, 1, shape);
            Expect.Elements(shape, 1, 1, 2); // Still the last run's.
            runner.Write(0, Floats());
            runner.Run(2);
            Expect.Equal(runner.Read<float>(0).Length, 0);
        }

        [Test]
        public static void ComputedLengthsDifferByRow()
        {
            using Model model = Load("nonzero");
            using var runner = new Runner(model, 2);
            Expect.Refusal(Status.Argument, "computed", () => runner.SetLength(0, 1));
            runner.Write(0, Floats(0, 1, 0, 0, 1, 0, 1, 1));
            runner.Run(2);
            Expect.Elements(runner.ReadRow<long>(0, 0), 1);
            Expect.Elements(runner.ReadRow<long>(0, 1), 0, 2, 3);
            Expect.Refusal(Status.Argument, "use ReadRow", () => runner.Read<long>(0));
        }

        [Test]
        public static void AFailedRowCannotBeReadAndSparesTheOthers()
        {
            using Model model = Load("lookup");
            using var runner = new Runner(model, 3);
            runner.Write<long>(0, Of(0L, 7L, 1L));
            Expect.Refusal(Status.Index, "token", () => runner.Run(3));
            Expect.Equal((runner.RowStatus(0), runner.RowStatus(1)), (Status.Ok, Status.Index));
            Expect.Elements(runner.ReadRow<float>(0, 2), 3, 4);
            Expect.Refusal(Status.Index, "row 1", () => runner.Read<float>(0));
        }

        [Test]
        public static void APausedRunKeepsItsBuffersToItself()
        {
            using Model model = Load("shoal");
            using var runner = new Runner(model);
            runner.Write(Senses, Observation(0));
            runner.Begin();
            Expect.Equal(runner.Resume(1), false);
            Expect.Refusal(Status.Order, "paused", () => runner.Write(Senses, Observation(1)));
            Expect.Refusal(Status.Order, "paused", () => runner.Read<float>(Actions));
            Expect.Refusal(Status.Order, "paused", () => runner.Run());
            runner.Cancel();
            Expect.Refusal(Status.Order, "no finished run", () => runner.Read<float>(Actions));
            Expect.Refusal(Status.Order, "", () => runner.Resume(1));
            runner.Run();
            Expect.Equal(runner.RowStatus(0), Status.Ok);
        }

        private static Runner MakeNoisyRunner(Model model)
        {
            var runner = new Runner(model);
            runner.Write(model.FindInput("x"), Floats(1, 2));
            runner.Write(model.FindInput("gain"), Floats(1));
            return runner;
        }
    }
}
