using System;
using System.Linq;
using static Jink.Tests.Cases;

namespace Jink.Tests
{
    internal static class CrowdTests
    {
        [Test]
        public static void AgentsComeAskAndGo()
        {
            using Model model = Load("shoal");
            using var crowd = new Crowd(model, 3);
            crowd.Add(ulong.MaxValue);
            crowd.Add(4);
            ulong[] ids = new ulong[3];
            Expect.Elements(ids.AsSpan(0, crowd.ListAgents(ids)), 4UL, ulong.MaxValue);

            crowd.Observe(4, Senses, Observation(0));
            crowd.Observe(ulong.MaxValue, Senses, Observation(0));
            crowd.Withdraw(ulong.MaxValue);
            Expect.Equal((crowd.Waiting, crowd.DescribeAgent(4).IsWaiting), (1, true));
            crowd.Run();
            Expect.Equal((crowd.DescribeAgent(4).Tick, crowd.DescribeAgent(4).HasActions), (1UL, true));
            Expect.Equal((HasAction(crowd, 4), HasAction(crowd, ulong.MaxValue)), (true, false));

            crowd.ResetAll();
            Expect.Equal(HasAction(crowd, 4), false);
            crowd.Remove(4);
            Expect.Equal((crowd.Count, crowd.Contains(4), crowd.Contains(ulong.MaxValue)), (1, false, true));
        }

        [Test]
        public static void MistakesAreRefused()
        {
            using Model model = Load("shoal");
            using Crowd crowd = MakeCrowd(model, 2);
            Expect.Refusal(Status.Argument, "capacity", () => _ = new Crowd(model, -1));
            Expect.Refusal(Status.DuplicateAgent, "1", () => crowd.Add(1));
            Expect.Refusal(Status.Full, "2", () => crowd.Add(5));
            Expect.Refusal(Status.UnknownAgent, "9", () => crowd.Observe(9, Senses, new float[12]));
            Expect.Refusal(Status.UnknownAgent, "9", () => HasAction(crowd, 9));
            Expect.Refusal(Status.UnknownAgent, "9", () => crowd.CountElements(9, Actions));
            Expect.Refusal(Status.Argument, "'senses' is 12 f32", () => crowd.Observe(0, Senses, new float[11]));
            Expect.Refusal(Status.Argument, "not i32", () => crowd.Observe<int>(0, Senses, new int[12]));
            Expect.Refusal(Status.Argument, "is state", () => crowd.Observe(0, Memory, new float[32]));
            Expect.Refusal(Status.Argument, "no output 2", () => crowd.Read(0, 2, new float[2]));
            Expect.Refusal(Status.Argument, "room for 1", () => crowd.ListAgents(new ulong[1]));
            Expect.Refusal(Status.Argument, "not -1", () => crowd.SnapshotBytes(-1));
            Expect.Refusal(Status.Order, "has not run", () => crowd.Read(0, Actions, new float[2]));

            crowd.Ask(0);
            crowd.Observe(1, Senses, Observation(0));
            Expect.Refusal(Status.Unwritten, "'senses'", () => crowd.Run());
            Expect.Equal((crowd.DescribeAgent(0).Status, HasAction(crowd, 1)), (Status.Unwritten, true));
            Expect.Refusal(Status.Argument, "'actions' is 2 f32", () => crowd.Read(1, Actions, new float[3]));
        }

        [Test]
        public static void EachAgentHasItsOwnLengths()
        {
            using Model frames = Load("frames"), images = Load("image");
            using Crowd listeners = MakeCrowd(frames, 2), viewers = MakeCrowd(images, 1);
            listeners.Observe(0, 0, Floats(1, 2, 3, 4));
            listeners.Observe(1, 0, Floats());
            listeners.Run();
            Expect.Elements(ReadAction(listeners, 0), -1, -2, -3, -4);
            Expect.Elements(ReadAction(listeners, 1));
            Expect.Refusal(Status.Length, "at most 8", () => listeners.Observe(0, 0, new float[18]));

            viewers.Observe<float>(0, 0, Floats(1, 2, 3, 4, 5, 6), Of(1L, 2L, 3L));
            viewers.Run();
            long[] shape = new long[3];
            Expect.Equal(viewers.CountElements(0, 0, shape), 6);
            Expect.Elements(shape, 1, 3, 2);
            Expect.Refusal(Status.Argument, "3 axes", () => viewers.CountElements(0, 0, new long[2]));
        }

        [Test]
        public static void NoiseCanBeSwitchedOff()
        {
            using Model model = Load("noisy");
            using Crowd crowd = MakeCrowd(model, 1);
            crowd.SetNoise(1, noiseOff: true);
            crowd.Observe(0, model.FindInput("x"), Floats(1, 2));
            crowd.Observe(0, model.FindInput("gain"), Floats(1));
            crowd.Run();
            Expect.Elements(ReadAction(crowd, 0, model.FindOutput("y")), 10, 10);
        }

        [Test]
        public static void ACacheIsSharedAndCutBack()
        {
            using Model model = Load("decoder"); // It gives the sum of all its tokens.
            using Crowd crowd = MakeCrowd(model, 2);
            Expect.Elements(Feed(0, 1, 2, 10, 20), 11, 22);
            crowd.CopyState(from: 0, to: 1);
            Expect.Elements(Feed(1, 100, 200), 111, 222);
            crowd.TruncateCache(0, 1);
            Expect.Elements(Feed(0, 100, 200), 101, 202);
            Expect.Refusal(Status.Argument, "-1", () => crowd.TruncateCache(0, -1));
            Expect.Throws<JinkException>(() => crowd.TruncateCache(0, 3));

            float[] Feed(ulong id, params float[] tokens)
            {
                crowd.Observe(id, 0, tokens);
                crowd.Run();
                return ReadAction(crowd, id);
            }
        }

        [Test]
        public static void ARollbackGivesTheSameBits()
        {
            using Model model = Load("shoal");
            using Crowd crowd = MakeCrowd(model, 5);
            Play(0);
            byte[] snapshot = crowd.Save(), agent = new byte[crowd.SnapshotBytes(1)];
            Expect.Equal(crowd.SaveAgent(2, agent), agent.Length);
            float[] saved = ReadAction(crowd, 2);
            byte[] first = Play(1);
            Expect.That(!Play(1).SequenceEqual(first), "the state matters");

            crowd.Restore(snapshot);
            Expect.Elements(Play(1), first);
            crowd.RestoreAgent(4, savedId: 2, agent);
            Expect.Elements(ReadAction(crowd, 4), saved);

            Expect.Refusal(Status.Argument, "", () => crowd.Save(new byte[10]));
            Expect.Refusal(Status.Format, "", () => crowd.Restore(snapshot.AsSpan(0, 100)));
            Expect.Elements(ReadAction(crowd, 4), saved);

            byte[] Play(int frame)
            {
                ObserveAll(crowd, frame);
                crowd.Run();
                return crowd.Save();
            }
        }

        [Test]
        public static void AReloadSwapsTheModelOrIsRefused()
        {
            using Model dense = Load("dense"), integer = Load("integer"), shoal = Load("shoal");
            using Crowd crowd = MakeCrowd(dense, 1), fresh = MakeCrowd(integer, 1);
            float[] before = Think(crowd);
            Expect.Refusal(Status.Incompatible, "input", () => crowd.Reload(shoal));
            Expect.Elements(Think(crowd), before);

            crowd.Reload(integer);
            dense.Dispose();
            integer.Dispose();
            Expect.Equal(crowd.Model, integer);
            Expect.Elements(Think(crowd), Think(fresh));
            Expect.That(!Think(crowd).SequenceEqual(before), "the two models differ");

            static float[] Think(Crowd crowd)
            {
                crowd.Observe(0, 0, Enumerable.Repeat(0.3f, 32).ToArray());
                crowd.Run();
                return ReadAction(crowd, 0);
            }
        }

        [Test]
        public static void ASchedulerKeepsToItsBudgetAndChangesNoBit()
        {
            using Model model = Load("shoal");
            using Crowd scheduled = MakeCrowd(model, 20), plain = MakeCrowd(model, 20);
            using var scheduler = new Scheduler();
            scheduler.Add(scheduled);
            ObserveAll(scheduled, 0);
            Expect.Equal(scheduler.RunFor(0).Answered, 0);
            FrameReport report = scheduler.RunWork(8 * model.Work);
            Expect.Equal((report.Answered, report.Waiting, report.Work), (8, 12, 8 * model.Work));
            Expect.Equal(scheduler.RunFor(double.PositiveInfinity).Answered, 12);

            ObserveAll(plain, 0);
            plain.Run();
            Expect.Elements(scheduled.Save(), plain.Save());

            Expect.Refusal(Status.Argument, "-1", () => scheduler.RunFor(-1));
            Expect.Refusal(Status.Argument, "budget", () => scheduler.RunFor(double.NaN));
            Expect.Refusal(Status.Order, "already", () => scheduler.Add(scheduled));
            Expect.Refusal(Status.Order, "does not belong", () => scheduler.Remove(plain));
        }

        [Test]
        public static void APoolTakesSettings()
        {
            using Model model = Load("shoal");
            using var pool = new Pool(3, WaitPolicy.Block);
            Expect.Equal(pool.Stats.Threads, 3);
            pool.SetWait(WaitPolicy.Paced, cpuAllowance: 0.05f);
            pool.SetPriority(Priority.Low);
            pool.Pin(ReadOnlySpan<uint>.Empty);
            pool.Expect(model, rows: 1, delayMicroseconds: 1000);
            Expect.Refusal(Status.Argument, "cpu_allowance", () => pool.SetWait(WaitPolicy.Paced, cpuAllowance: 2));
            Expect.Refusal(Status.Argument, "threads", () => _ = new Pool(-1));
        }

        private static bool HasAction(Crowd crowd, ulong id) => crowd.TryRead(id, Actions, new float[2]);
    }
}
