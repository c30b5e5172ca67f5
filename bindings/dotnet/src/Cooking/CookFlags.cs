using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Jink
{
    /// <summary>Reads the `cook` program's flags from a line of text.</summary>
    internal static class CookFlags
    {
        private static readonly Dictionary<string, Action<CookOptions>> Switches = new()
        {
            ["--keep-state"] = options => options.KeepState = true,
            ["--strip-names"] = options => options.StripNames = true,
            ["--no-optimize"] = options => options.SkipOptimizer = true,
            ["--no-winograd"] = options => options.SkipWinograd = true,
            ["--no-conventions"] = options => options.SkipConventions = true,
        };

        private static readonly Dictionary<string, Action<CookOptions, string>> Settings = new()
        {
            ["--batch"] = (options, text) =>
            {
                foreach (string rows in text.Split(',')) options.PlanRows.Add(ParseCount(rows));
            },
            ["--shape"] = (options, text) => AddOnce(options.Shapes, text, "INPUT=N,576", shape => shape),
            ["--dim"] = (options, text) => AddOnce(options.Dims, text, "NAME=32 or NAME=1..128", ParseRange),
            ["--bound"] = (options, text) => options.Bound = ParseCount(text),
            ["--stream"] = (options, text) =>
            {
                if (options.Stream is not null) throw new FormatException("only one dimension can be streamed");
                (string name, string sizes) = SplitAssignment(text, "NAME=64 or NAME=1..512");
                (long least, long most) = ParseRange(sizes);
                options.Stream = (name, least, most);
            },
            ["--freeze"] = (options, text) => AddOnce(options.Frozen, text, "INPUT=VALUE", value => value),
            ["--output"] = (options, text) => options.Outputs.Add(text),
            ["--state"] = (options, text) => options.States.Add(SplitAssignment(text, "OUTPUT=INPUT")),
            ["--noise"] = (options, text) => options.Noise.Add(text),
            ["--weights"] = (options, text) => options.Weights = (Weights)Choose(text, "f32", "f16", "int8", "int4"),
            ["--precision"] = (options, text) =>
                options.Precision = (Precision)Choose(text, "f32", "int16", "int8", "auto"),
            ["--max-error"] = (options, text) => options.MaxError = ParseMaxError(text),
            ["--limit"] = (options, text) => AddOnce(options.Limits, text, "NAME=VALUE", ParseSize),
        };

        public static CookOptions Parse(string flags)
        {
            var options = new CookOptions();
            var words = new Queue<string>(SplitWords(flags ?? throw new ArgumentNullException(nameof(flags))));
            while (words.TryDequeue(out string word))
            {
                string[] parts = word.Split('=', 2); // As in --weights=f16.
                string flag = parts[0];
                try
                {
                    if (Switches.TryGetValue(word, out var turnOn)) turnOn(options);
                    else if (!Settings.TryGetValue(flag, out var set)) throw UnknownFlag();
                    else if (parts.Length == 2) set(options, parts[1]);
                    else if (words.TryDequeue(out string value)) set(options, value);
                    else throw new FormatException("expected a value");
                }
                catch (FormatException problem)
                {
                    throw new JinkException(Status.Argument, $"{word}: {problem.Message}");
                }
            }
            return options;
        }

        private static FormatException UnknownFlag() =>
            new($"there is no such flag. They are {string.Join(", ", Settings.Keys.Concat(Switches.Keys))}");

        // As a shell does: quotes keep spaces, and a backslash continues a line.
        private static IEnumerable<string> SplitWords(string line)
        {
            const string Quoted = "\"([^\"]*)\"|'([^']*)'";
            if (Regex.IsMatch(Regex.Replace(line, Quoted, ""), "[\"']"))
            {
                throw new JinkException(Status.Argument, "a quote in the flags is not closed");
            }
            return Regex.Matches(line, $"(?:{Quoted}|\\S)+")
                .Where(word => word.Value != "\\")
                .Select(word => Regex.Replace(word.Value, Quoted, "$1$2"));
        }

        // A tensor's name may hold an equals sign, so the last one counts.
        private static (string Name, string Value) SplitAssignment(string text, string form)
        {
            int sign = text.LastIndexOf('=');
            if (sign <= 0 || sign == text.TrimEnd().Length - 1) throw Expected(form, text);
            return (text[..sign].Trim(), text[(sign + 1)..].Trim());
        }

        private static void AddOnce<T>(IDictionary<string, T> entries, string text, string form, Func<string, T> parse)
        {
            (string name, string value) = SplitAssignment(text, form);
            if (!entries.TryAdd(name, parse(value))) throw new FormatException($"'{name}' is given twice");
        }

        private static int ParseCount(string text) =>
            int.TryParse(text.Trim(), NumberStyles.None, CultureInfo.InvariantCulture, out int count)
                ? count
                : throw Expected("a whole number", text);

        private static (long Least, long Most) ParseRange(string text)
        {
            string[] ends = text.Split("..", 2);
            return (ParseCount(ends[0]), ParseCount(ends[^1]));
        }

        private static ulong ParseSize(string text)
        {
            int shift = char.ToUpperInvariant(text[^1]) switch { 'K' => 10, 'M' => 20, 'G' => 30, _ => 0 };
            string digits = shift == 0 ? text : text[..^1];
            bool isNumber = ulong.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out ulong count);
            if (isNumber && count <= ulong.MaxValue >> shift) return count << shift;
            throw Expected("a whole number, which may end in K, M or G", text);
        }

        // To the API 0 is no limit, so "--max-error 0" becomes the strictest one.
        private static double ParseMaxError(string text) =>
            double.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out double error) && error >= 0
                ? Math.Max(error, 1e-38)
                : throw Expected("a number such as 0.01", text);

        private static int Choose(string text, params string[] choices)
        {
            int index = Array.IndexOf(choices, text.ToLowerInvariant());
            return index >= 0 ? index : throw Expected($"one of {string.Join(", ", choices)}", text);
        }

        private static FormatException Expected(string form, string text) => new($"expected {form}, not '{text}'");
    }
}
