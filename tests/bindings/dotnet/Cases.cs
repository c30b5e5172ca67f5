using System.Linq;

namespace Jink.Tests
{
    /// <summary>The models of make_cases.py, and the shoal's policy as "shoal".</summary>
    internal static class Cases
    {
        // The shoal's signature.
        public const int Senses = 0, Memory = 1, Actions = 0;

        public static Model Load(string name) => Model.LoadFile($"cases/{name}.jink");

        public static float[] Floats(params float[] values) => values;

        public static T[] Of<T>(params T[] values) => values;

        /// <summary>What a fish senses. It differs for each number.</summary>
        public static float[] Observation(int number) =>
            Enumerable.Range(0, 12).Select(index => ((((number * 7) + index) % 23) - 11) / 11f).ToArray();

        /// <summary>Agents with the ids 0, 1, 2 and so on, that fill the crowd.</summary>
        public static Crowd MakeCrowd(Model model, int agents, ulong seed = 0)
        {
            var crowd = new Crowd(model, agents, seed);
            for (int id = 0; id < agents; ++id) crowd.Add((ulong)id);
            return crowd;
        }

        public static void ObserveAll(Crowd shoal, int frame)
        {
            for (int id = 0; id < shoal.Count; ++id) shoal.Observe((ulong)id, Senses, Observation(frame + id));
        }

        public static float[] ReadAction(Crowd crowd, ulong id, int output = 0)
        {
            float[] action = new float[crowd.CountElements(id, output)];
            crowd.Read(id, output, action);
            return action;
        }
    }
}
