using System;
using System.IO;
using System.Linq;
using Jink.Editor;
using UnityEditor.AssetImporters;

namespace Jink.Tests
{
    /// <summary>The importer's own logic, on the stand-ins of UnityStandIns.cs.</summary>
    internal static class ImporterTests
    {
        [Test]
        public static void ASourceIsCookedWithItsFlags() =>
            ExpectModel(Import("cases/frames.onnx", "--dim T=0..8"), "frames");

        [Test]
        public static void ExternalWeightsAreReadAndWatched()
        {
            AssetImportContext context = Import("cases/external.onnx");
            ExpectModel(context, "dense");
            Expect.Equal(context.Dependencies.Distinct().Single(), "cases/external weights");
        }

        [Test]
        public static void ACookedFileIsTakenAsItIs()
        {
            ExpectModel(Import("cases/shoal.jink"), "shoal");
            Expect.Equal(Import("cases/shoal.jink", "--weights f16").Warnings.Count, 1);
        }

        [Test]
        public static void ARefusalIsAnImportError()
        {
            ExpectError(Import("cases/frames.onnx"), "--dim T=");
            ExpectError(Import("cases/frames.onnx", "--dimm"), "no such flag");
            File.WriteAllBytes("short.jink", File.ReadAllBytes("cases/shoal.jink").AsSpan(0, 500).ToArray());
            ExpectError(Import("short.jink"), "short.jink: ");
        }

        private static AssetImportContext Import(string path, string flags = "")
        {
            var context = new AssetImportContext { assetPath = path };
            new JinkImporter { Flags = flags }.OnImportAsset(context);
            return context;
        }

        private static void ExpectModel(AssetImportContext context, string name)
        {
            Expect.Equal(string.Concat(context.Errors.Concat(context.Warnings)), "");
            Expect.Equal(context.MainObject, context.Objects.Values.Single());
            using Model imported = ((JinkAsset)context.MainObject!).Load(), expected = Cases.Load(name);
            Expect.Equal(imported.Fingerprint, expected.Fingerprint);
        }

        private static void ExpectError(AssetImportContext context, string words)
        {
            Expect.That(context.Errors.Single().Contains(words, StringComparison.Ordinal), $"the error has '{words}'");
            Expect.Equal(context.Objects.Count, 0);
        }
    }
}
