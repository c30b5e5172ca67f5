using System;
using System.Linq;
using System.Reflection;

namespace Jink.Tests
{
    /// <summary>Marks a static method as a test.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class TestAttribute : Attribute { }

    /// <summary>Runs in the folder that stage.sh fills.</summary>
    internal static class Program
    {
        private static int Main(string[] arguments)
        {
            switch (arguments.FirstOrDefault())
            {
                case null: return RunTests();
                case "layouts": LayoutAssertions.Write(Console.Out); return 0;
                case "without-cook": LibraryChecks.WithoutCook(); return 0;
                case "without-runtime": LibraryChecks.WithoutRuntime(); return 0;
                case "old-runtime": LibraryChecks.WithOldRuntime(); return 0;
                case "benchmark": Benchmark.Run(arguments[1]); return 0;
                default: throw new ArgumentException($"there is no mode {arguments[0]}");
            }
        }

        private static int RunTests()
        {
            MethodInfo[] tests = typeof(Program).Assembly.GetTypes()
                .SelectMany(type => type.GetMethods())
                .Where(method => method.IsDefined(typeof(TestAttribute)))
                .ToArray();
            int failed = 0;
            foreach (MethodInfo test in tests)
            {
                try
                {
                    test.Invoke(null, null);
                }
                catch (TargetInvocationException failure)
                {
                    Console.WriteLine($"FAILED {test.DeclaringType.Name}.{test.Name}: {failure.InnerException}");
                    ++failed;
                }
            }
            Console.WriteLine($"{tests.Length - failed} tests passed, and {failed} failed.");
            return failed == 0 && tests.Length > 0 ? 0 : 1;
        }
    }
}
