using System;
using static Jink.Tests.Cases;

namespace Jink.Tests
{
    internal static class AllocationTests
    {
        private const int Frames = 1000;

        [Test]
        public static void TheCounterSeesOneSmallObject() =>
            Expect.That(BytesAllocatedBy(frame => GC.KeepAlive(frame == 500 ? new object() : null)) > 0, "it counts");

        [Test]
        public static void RunsAllocateNothing()
        {
            using Model shoal = Load("shoal"), frames = Load("frames"), nonzero = Load("nonzero");
            using Runner fish = new(shoal, 2), varying = new(frames), computed = new(nonzero);
            using var pool = new Pool(2, WaitPolicy.Block);
            Expect.Equal(BytesAllocatedBy(Frame), 0);

            void Frame(int frame)
            {
                Span<float> values = stackalloc float[24];
                values.Fill(frame % 3);
                fish.Write(shoal.FindInput("senses"), values);
                fish.Warm();
                fish.Run(2, pool, keys: stackalloc ulong[] { 5, 6 });
                fish.Begin(2);
                while (!fish.Resume(shoal.Work)) { }
                fish.Read<float>(Actions).CopyTo(values);
                fish.State<float>(Memory)[0] = 0;

                varying.SetLength(0, frame % 9);
                varying.Write(0, values[..(2 * (frame % 9))]);
                varying.Run();
                varying.GetShape(0, 0, stackalloc long[3]);

                computed.Write(0, values[..4]);
                computed.Run();
                computed.ReadRow<long>(0, 0);
            }
        }

        [Test]
        public static void CrowdsSchedulersAndSnapshotsAllocateNothing()
        {
            const int Agents = 20;
            using Model model = Load("shoal");
            using Crowd crowd = MakeCrowd(model, Agents);
            using var scheduler = new Scheduler();
            using var pool = new Pool(2, WaitPolicy.Block);
            scheduler.Add(crowd);
            byte[] snapshot = new byte[crowd.SnapshotBytes(Agents)];
            float[] senses = Observation(0), action = new float[2];
            Expect.Equal(BytesAllocatedBy(Frame), 0);

            void Frame(int frame)
            {
                crowd.Remove(0);
                crowd.Add(0);
                crowd.TryRead(0, Actions, action);
                for (ulong id = 0; id < Agents; ++id) crowd.Observe(id, Senses, senses);
                scheduler.RunWork(3 * model.Work);
                scheduler.RunFor(0.01, pool);
                crowd.Restore(snapshot.AsSpan(0, crowd.Save(snapshot)));
                crowd.Run(pool);
                for (ulong id = 0; id < Agents; ++id) crowd.Read(id, Actions, action);
                crowd.CopyState(1, 2);
                crowd.Reset(crowd.DescribeAgent(3).Tick % Agents);
                crowd.ListAgents(stackalloc ulong[crowd.Count]);
            }
        }

        // The first frame is left out, since in it the runtime makes its stubs and static fields.
        private static long BytesAllocatedBy(Action<int> frame)
        {
            frame(0);
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int number = 1; number <= Frames; ++number) frame(number);
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
    }
}
