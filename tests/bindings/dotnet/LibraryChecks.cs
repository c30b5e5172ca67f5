using System;

namespace Jink.Tests
{
    /// <summary>
    /// Each of these runs in a process of its own, for which stage.sh has taken a native library away.
    /// </summary>
    internal static class LibraryChecks
    {
        public static void WithoutCook()
        {
            Expect.Refusal(Status.File, "libjink_cook.dll", () => Cook.FromFile("cases/dense.onnx"));
            RunnerTests.StateIsCarriedChangedAndReset();
        }

        public static void WithoutRuntime() => ExpectRefusals(Status.File, "cannot load the native library libjink:");

        public static void WithOldRuntime() => ExpectRefusals(Status.Version, "libjink is release 0.1.0");

        private static void ExpectRefusals(Status status, string words)
        {
            Expect.Refusal(status, words, () => _ = Library.Version);
            Expect.Refusal(status, words, () => Cases.Load("shoal"));
            Expect.Refusal(status, words, () => Model.Load(Array.Empty<byte>()));
            Expect.Refusal(status, words, () => Model.IsCooked(Array.Empty<byte>()));
            Expect.Refusal(status, words, () => _ = new Pool());
            Expect.Refusal(status, words, () => _ = new Scheduler());
        }
    }
}
