#pragma warning disable CA1861 // An attribute cannot take its array from a field.

using System.IO;
using UnityEditor.AssetImporters;
using UnityEngine;

namespace Jink.Editor
{
    /// <summary>Cooks a model into a <see cref="JinkAsset"/>. A file that is already cooked is only checked.</summary>
    // Two importers that both claim .onnx are both disabled. So beside Unity's own, this one is a choice for each file.
#if JINK_SHARES_ONNX
    [ScriptedImporter(1, new[] { "jink", "crvo" }, new[] { "onnx" })]
#else
    [ScriptedImporter(1, new[] { "jink", "crvo", "onnx" })]
#endif
    public sealed class JinkImporter : ScriptedImporter
    {
        [SerializeField, TextArea, Tooltip("The cook program's flags, such as --dim T=1..128 --weights f16")]
        private string flags = "";

        public string Flags { get => flags; set => flags = value; }

        public override void OnImportAsset(AssetImportContext ctx)
        {
            try
            {
                JinkAsset asset = JinkAsset.Create(GetCookedBytes(ctx));
                ctx.AddObjectToAsset("model", asset);
                ctx.SetMainObject(asset);
            }
            catch (JinkException refusal)
            {
                ctx.LogImportError($"{ctx.assetPath}: {refusal.Message}");
            }
        }

        private byte[] GetCookedBytes(AssetImportContext context)
        {
            byte[] source = File.ReadAllBytes(context.assetPath);
            if (!Model.IsCooked(source)) return Cook.FromBytes(source, CookOptions.Parse(flags), ReadBeside).Bytes;

            if (flags.Trim().Length != 0) context.LogImportWarning($"{context.assetPath} is cooked, so no flags apply");
            Model.Load(source).Dispose();
            return source;

            // A file that is missing is watched too, so that the model imports as soon as its weights arrive.
            byte[]? ReadBeside(string name)
            {
                string path = Path.Combine(Path.GetDirectoryName(context.assetPath), name).Replace('\\', '/');
                context.DependsOnSourceAsset(path);
                return File.Exists(path) ? File.ReadAllBytes(path) : null;
            }
        }
    }
}
