using System;
using System.Collections.Generic;

namespace Jink.Tests
{
    internal static class Expect
    {
        public static void That(bool condition, string claim)
        {
            if (!condition) throw new InvalidOperationException($"expected that {claim}");
        }

        public static void Equal<T>(T actual, T expected) =>
            That(EqualityComparer<T>.Default.Equals(actual, expected), $"{actual} is {expected}");

        public static void Elements<T>(ReadOnlySpan<T> actual, params T[] expected) where T : IEquatable<T>
        {
            if (actual.SequenceEqual(expected)) return;
            That(false, $"[{string.Join(", ", actual.ToArray())}] is [{string.Join(", ", expected)}]");
        }

        public static void Elements<T>(T[] actual, params T[] expected) where T : IEquatable<T> =>
            Elements<T>(actual.AsSpan(), expected);

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                return exception;
            }
            throw new InvalidOperationException($"expected a {typeof(T).Name}");
        }

        /// <summary>The action must fail with this status, and with these words in its message.</summary>
        public static void Refusal(Status status, string words, Action action)
        {
            JinkException refusal = Throws<JinkException>(action);
            That(
                refusal.Status == status && refusal.Message.Contains(words, StringComparison.Ordinal),
                $"{refusal.Status} \"{refusal.Message}\" is {status} with \"{words}\"");
        }
    }
}
