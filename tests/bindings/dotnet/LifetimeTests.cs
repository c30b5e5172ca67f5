using System;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Jink.Tests.Cases;

namespace Jink.Tests
{
    /// <summary>stage.sh has the C library overwrite what is freed, so that a late use cannot pass.</summary>
    internal static class LifetimeTests
    {
        [Test]
        public static void RunnersAndCrowdsOutliveTheirModel()
        {
            Model model = Load("frames");
            using var runner = new Runner(model);
            using Crowd crowd = MakeCrowd(model, 1);
            model.Dispose();
            model.Dispose();
            Collect();

            runner.SetLength(0, 1);
            runner.Write(0, Floats(1, 2));
            runner.Run();
            Expect.Elements(runner.Read<float>(0), -1, -2);
            crowd.Observe(0, 0, Floats(3, 4));
            crowd.Run();
            Expect.Elements(ReadAction(crowd, 0), -3, -4);
            Expect.Equal(Expect.Throws<ObjectDisposedException>(() => _ = new Runner(model)).ObjectName, "Model");
        }

        [Test]
        public static void DisposedObjectsThrow()
        {
            using Model model = Load("shoal");
            using Crowd living = MakeCrowd(model, 1);
            var (runner, crowd, scheduler, pool) =
                (new Runner(model), new Crowd(model, 1), new Scheduler(), new Pool(1));
            runner.Write(Senses, Observation(0));
            runner.Run();
            ReadOnlySpan<float> actions = runner.Read<float>(Actions);
            float[] copy = actions.ToArray();
            foreach (IDisposable made in Of<IDisposable>(runner, crowd, scheduler, pool, runner, crowd)) made.Dispose();
            Collect();

            Expect.Elements(actions, copy);
            Expect.Throws<ObjectDisposedException>(() => runner.Run());
            Expect.Throws<ObjectDisposedException>(() => runner.Read<float>(Actions));
            Expect.Throws<ObjectDisposedException>(() => crowd.Add(1));
            Expect.Throws<ObjectDisposedException>(() => scheduler.RunWork(1));
            Expect.Throws<ObjectDisposedException>(() => living.Run(pool));
            Expect.Throws<ArgumentNullException>(() => living.Reload(null!));
        }

        [Test]
        public static void CrowdsAndSchedulersGoInEitherOrder()
        {
            using Model model = Load("shoal");
            using Crowd first = MakeCrowd(model, 2), second = MakeCrowd(model, 3);
            using Scheduler scheduler = new(), next = new();
            foreach (Crowd crowd in Of(first, second))
            {
                scheduler.Add(crowd);
                ObserveAll(crowd, 0);
            }
            first.Dispose();
            Expect.Equal(scheduler.RunWork(1).Waiting, 3);
            scheduler.Dispose();
            next.Add(second);
            Expect.Equal(next.RunWork(ulong.MaxValue).Answered, 3);
        }

        [Test]
        public static void ASchedulerKeepsItsCrowdsFromTheCollector()
        {
            using var scheduler = new Scheduler();
            OnAnotherThread(() =>
            {
                Crowd crowd = MakeCrowd(Load("shoal"), 4);
                ObserveAll(crowd, 0);
                scheduler.Add(crowd);
            });
            Collect();
            Expect.Equal(scheduler.RunWork(ulong.MaxValue).Answered, 4);
        }

        [Test]
        public static void ForgottenObjectsAreFreed()
        {
            Collect();
            long before = GC.GetTotalMemory(forceFullCollection: true);
            OnAnotherThread(() =>
            {
                Model model = Load("shoal");
                new Scheduler().Add(MakeCrowd(model, 4));
                _ = new Runner(model, 100_000); // It pins 20 MB.
                _ = new Pool(4, WaitPolicy.Block);
                Expect.That(SpinWait.SpinUntil(() => CountWorkers() == 3, 10_000), "the workers have started");
            });
            Collect();
            Expect.That(SpinWait.SpinUntil(() => CountWorkers() == 0, 10_000), "the workers have stopped");
            Expect.That(GC.GetTotalMemory(forceFullCollection: true) - before < 1_000_000, "the buffers are gone");
        }

        [Test]
        public static void ThreadsThatShareACrowdTakeTurns()
        {
            const int Agents = 64, Rounds = 2000;
            using Model model = Load("shoal");
            using Crowd shared = new(model, Agents), alone = MakeCrowd(model, Agents);
            using var scheduler = new Scheduler();
            scheduler.Add(shared);
            float[] senses = Observation(0);
            Task[] threads = Enumerable.Range(0, 4)
                .Select(thread => Task.Factory.StartNew(() => Churn(thread), TaskCreationOptions.LongRunning))
                .ToArray();
            Task.WaitAll(threads);

            for (ulong id = 0; id < Agents; ++id) alone.Observe(id, Senses, senses);
            alone.Run();
            Expect.Elements(shared.Save(), alone.Save());

            // Each thread has its own quarter of the agents. In the end each agent has run once.
            void Churn(int thread)
            {
                for (int round = 0; round < Rounds; ++round)
                {
                    for (ulong id = (ulong)thread; id < Agents; id += 4)
                    {
                        if (round > 0) shared.Remove(id);
                        shared.Add(id);
                        shared.Observe(id, Senses, senses);
                    }
                    if (thread % 2 == 0) shared.Run();
                    else scheduler.RunWork(ulong.MaxValue);
                }
            }
        }

        private static int CountWorkers() => Directory.GetDirectories("/proc/self/task").Count(task =>
        {
            try
            {
                return File.ReadAllText($"{task}/comm").StartsWith("jink-", StringComparison.Ordinal);
            }
            catch (IOException) // The thread has just ended.
            {
                return false;
            }
        });

        // Mono takes whatever is left on a living thread's stack for a reference.
        private static void OnAnotherThread(ThreadStart action)
        {
            var thread = new Thread(action);
            thread.Start();
            thread.Join();
        }

        private static void Collect()
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            GC.Collect();
        }
    }
}
