using System;
using System.Diagnostics;
using System.Linq;

namespace Jink.Tests
{
    /// <summary>Prints the median time of a single run and of a crowd's frame, for a policy on floats.</summary>
    internal static class Benchmark
    {
        private const int Agents = 1000;

        public static void Run(string path)
        {
            using var model = Model.LoadFile(path);
            using var runner = new Runner(model);
            using Crowd crowd = Cases.MakeCrowd(model, Agents);
            float[] observation = new float[model.Inputs[0].RowElements];
            float[] action = new float[model.Outputs[0].RowElements];

            double run = MedianMicroseconds(calls: 1000, () =>
            {
                runner.Write(0, observation);
                runner.Run();
                runner.Read<float>(0).CopyTo(action);
            });
            double frame = MedianMicroseconds(calls: 1, () =>
            {
                for (ulong id = 0; id < Agents; ++id) crowd.Observe(id, 0, observation);
                crowd.Run();
                for (ulong id = 0; id < Agents; ++id) crowd.Read(id, 0, action);
            });
            Console.WriteLine($"One row takes {run:F2} us, and a frame of {Agents} agents {frame:F0} us.");
        }

        private static double MedianMicroseconds(int calls, Action action)
        {
            double[] times = new double[1001];
            for (int trial = 0; trial < times.Length; ++trial)
            {
                long start = Stopwatch.GetTimestamp();
                for (int call = 0; call < calls; ++call) action();
                times[trial] = (Stopwatch.GetTimestamp() - start) * 1e6 / Stopwatch.Frequency / calls;
            }
            return times.OrderBy(time => time).ElementAt(times.Length / 2);
        }
    }
}
