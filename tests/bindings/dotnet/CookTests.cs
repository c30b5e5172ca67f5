using System;
using System.Globalization;
using System.IO;
using System.Linq;
using static Jink.Tests.Cases;

namespace Jink.Tests
{
    internal static class CookTests
    {
        [Test]
        public static void FlagsGiveTheBytesOfTheCookProgram()
        {
            string[] cases = Directory.GetFiles("cases", "*.flags");
            Expect.That(cases.Length > 0, "there are cases");
            foreach (string flags in cases)
            {
                var options = CookOptions.Parse(File.ReadAllText(flags));
                byte[] cooked = Cook.FromFile(Path.ChangeExtension(flags, ".onnx"), options).Bytes;
                byte[] expected = File.ReadAllBytes(Path.ChangeExtension(flags, ".jink"));
                Expect.That(cooked.SequenceEqual(expected), $"{flags} gives the same bytes");
            }
        }

        [Test]
        public static void FlagsAreReadAsPeoplePasteThem()
        {
            var german = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            (german.NumberFormat.NumberDecimalSeparator, german.NumberFormat.NumberGroupSeparator) = (",", ".");
            CultureInfo.CurrentCulture = german;
            var options = CookOptions.Parse(
                " --max-error 0.25 \\\r\n\t--dim 'a b'=1..4\u00a0--weights F16 --limit nodes=2k\r\n");
            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
            Expect.Equal((options.MaxError, options.Weights, options.Limits["nodes"]), (0.25, Weights.F16, 2048UL));
            Expect.Equal(options.Dims["a b"], (1, 4));
        }

        [Test]
        public static void BadFlagsAreNamed()
        {
            Refuses("--dims T=1", "--dims: there is no such flag. They are --batch");
            Refuses("--dim", "--dim: expected a value");
            Refuses("--dim T", "NAME=32");
            Refuses("--dim T=", "NAME=32");
            Refuses("--dim T=1..x", "not 'x'");
            Refuses("--dim T=1 --dim T=2", "'T' is given twice");
            Refuses("--dim 'T=1", "not closed");
            Refuses("--weights int3", "one of f32, f16");
            Refuses("--max-error 0,01", "such as 0.01");
            Refuses("--limit nodes=99999999999G", "may end in K");
            Refuses("--limit speed=1", "no limit 'speed'");
            Refuses("--shape x=N,?", "not '?'");
            Refuses("--dim T=8..1", "the smaller comes first");

            static void Refuses(string flags, string words) => Expect.Refusal(
                Status.Argument, words, () => Cook.FromFile("cases/frames.onnx", CookOptions.Parse(flags)));
        }

        [Test]
        public static void ARefusalComesWithItsRemedy()
        {
            CookException refusal = Expect.Throws<CookException>(() => Cook.FromFile("cases/frames.onnx"));
            Expect.That(refusal.Message.Contains("--dim T=", StringComparison.Ordinal), "the message names the flag");
            Expect.Equal((refusal.Remedies.Single().Option, refusal.Remedies.Single().Name), ("dim", "T"));

            Expect.Refusal(Status.File, "größe.onnx", () => Cook.FromFile("größe.onnx"));
            Expect.Refusal(Status.Format, "", () => Cook.FromBytes(Array.Empty<byte>()));
            byte[] source = File.ReadAllBytes("cases/dense.onnx");
            Expect.Refusal(Status.Format, "", () => Cook.FromBytes(source.AsSpan(0, 99)));
            var strict = new CookOptions { Limits = { ["tensor-bytes"] = 9 } };
            Expect.Refusal(Status.Limit, "tensor-bytes", () => Cook.FromBytes(source, strict));
        }

        [Test]
        public static void OtherFilesComeFromTheFolderOrFromTheCaller()
        {
            CookedModel fromFile = Cook.FromFile("cases/external.onnx");
            string[] names = fromFile.Files.Select(path => Path.GetFileName(path)).ToArray();
            Expect.Elements(names, "external.onnx", "external weights");

            byte[] source = File.ReadAllBytes("cases/external.onnx");
            CookedModel fromBytes = Cook.FromBytes(source, fetch: name => File.ReadAllBytes($"cases/{name}"));
            Expect.Elements(fromBytes.Bytes, fromFile.Bytes);
            Expect.Refusal(Status.File, "external weights", () => Cook.FromBytes(source, fetch: _ => null));
            Expect.Throws<TimeoutException>(() => Cook.FromBytes(source, fetch: _ => throw new TimeoutException()));
        }

        [Test]
        public static void TheErrorIsMeasuredOnSamples()
        {
            Expect.Equal(Cook.FromFile("cases/dense.onnx").Error, null);
            var options = new CookOptions { Weights = Weights.Int8, MeasureError = true };
            double? onRandomRows = Cook.FromFile("cases/dense.onnx", options).Error;
            options.Samples["x"] = (Of(2L, 32L), Enumerable.Range(0, 64).Select(index => index / 64f).ToArray());
            CookedModel cooked = Cook.FromFile("cases/dense.onnx", options);
            Expect.That(onRandomRows > 0 && cooked.Error > 0 && cooked.Error != onRandomRows, "the samples count");
            Expect.That(cooked.Accuracy.Length > 0, "there is a report");
        }

        [Test]
        public static void AResultIsSavedUnderAnyName()
        {
            const string Name = "größe 🐟.jink";
            File.Delete(Name);
            CookedModel cooked = Cook.FromFile("cases/dense.onnx");
            cooked.Save(Name);
            Expect.Elements(File.ReadAllBytes(Name), cooked.Bytes);
            Expect.Refusal(Status.File, "no folder", () => cooked.Save("no folder/dense.jink"));
        }
    }
}
