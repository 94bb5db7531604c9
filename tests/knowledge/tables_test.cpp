#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/gpus.h"
#include "core/knowledge/libraries.h"
#include "tests/support/harness.h"

namespace triage::test {

class TablesTest : public QObject {
    Q_OBJECT

private slots:
    void gpus_are_found_as_people_type_them() {
        for (const auto& [spec, sm] : std::map<std::string, int>{{"4090", 89},
                                                                 {"rtx3060ti", 86},
                                                                 {"Tesla P40", 61},
                                                                 {"p40", 61},
                                                                 {"NVIDIA H100 80GB HBM3", 90},
                                                                 {"A100-SXM4-40GB", 80},
                                                                 {"A10", 86},
                                                                 {"RTX A1000", 86},
                                                                 {"T4", 75},
                                                                 {"T400", 75},
                                                                 {"T4000", 110},
                                                                 {"RTX 2050", 86},
                                                                 {"H20", 90},
                                                                 {"A800", 80},
                                                                 {"RTX 4090 D", 89},
                                                                 {"RTX 5090D", 120},
                                                                 {"Quadro RTX 6000", 75},
                                                                 {"RTX A6000", 86},
                                                                 {"NVIDIA RTX 6000 Ada Generation", 89},
                                                                 {"RTX PRO 6000 Blackwell Server Edition", 120},
                                                                 {"Jetson Orin Nano", 87},
                                                                 {"Jetson Nano", 53},
                                                                 {"orin", 87},
                                                                 {"K80", 37},
                                                                 {"Quadro M2000M", 50},
                                                                 {"GTX TITAN X", 52},
                                                                 {"TITAN V", 70},
                                                                 {"Tesla V100-PCIE-16GB", 70},
                                                                 {"GeForce RTX 3070 Laptop GPU", 86},
                                                                 {"9.0", 90},
                                                                 {"sm_90a", 90},
                                                                 {"120", 120},
                                                                 {"10de:1b38", 61},
                                                                 {"0x2684", 89}})
            QVERIFY2(gpu_from_spec(spec).sm == sm, spec.c_str());
    }

    void variants_and_laptop_parts_have_the_capability_of_their_chip() {
        for (const auto& [sm, specs] : std::map<int, std::string>{
                 {75, "NVIDIA T400E;2060S;GTX 1660 S;NVIDIA DGX Display;Matrox D-Series D2450"},
                 {80, "NVIDIA AX800;NVIDIA A100-PG509-200;NVIDIA PG506-232"},
                 {86, "NVIDIA GeForce MX570 A;NVIDIA RTX A4000H;NVIDIA RTX A500 Embedded GPU;10de:25ac;10de:25ec"},
                 {87, "Jetson Orin Nano Super"},
                 {89, "NVIDIA RTX 2000E Ada Generation;4070S;4070 Ti S;RTX 3050 A;10de:2717;10de:2757"},
                 {120, "RTX PRO 6000D;10de:2c18;10de:2c19;10de:2c58;10de:2c59"}}) {
            for (const std::string& spec : words(specs, ";"))
                QVERIFY2(gpu_from_spec(spec).sm == sm, spec.c_str());
        }
        // It has another chip than the GTX 580.
        QVERIFY(gpus_named("GTX 580M").empty());
    }

    void doubtful_names_are_refused_with_help() {
        for (const auto& [spec, key] : Values{{"RTX 6000", "error.gpu-ambiguous"},
                                              {"GT 730", "error.gpu-ambiguous"},
                                              {"RTX 4095", "error.gpu-unknown-near"},
                                              {"Radeon Vega", "error.gpu-unknown"}})
            COMPARE_TEXT(refusal({.kind = ReportKind::check, .gpus = {spec}}), key);
        QCOMPARE(gpus_named("RTX 6000").size(), 4U);
    }

    void drivers_map_to_releases() {
        COMPARE_TEXT(cuda_of_driver(Version("460.84")).text(), "11.2");
        COMPARE_TEXT(cuda_of_driver(Version("576.02")).text(), "12.9");
        QVERIFY(!cuda_of_driver(Version("900.1")));
        COMPARE_TEXT(newest_toolkit_for(*architecture(61), Version("580.65"), Platform::gnu_linux).text(), "12.9");
        COMPARE_TEXT(newest_toolkit_for(*architecture(61), Version("460.84"), Platform::gnu_linux).text(), "11.8");
        COMPARE_TEXT(release_of_symbol("cudaMallocAsync_ptsz").text(), "11.2");
    }

    void library_names_reduce_to_stems() {
        for (const auto& [name, stem] : Values{{"libcublasLt.so.13", "cublaslt"},
                                               {"CUDART64_110.DLL", "cudart"},
                                               {"libcudart-80664282.so.10.2", "cudart"},
                                               {"nvrtc64_112_0.dll", "nvrtc"},
                                               {"cudnn_cnn64_9.dll", "cudnn_cnn"},
                                               {"c10_cuda.dll", "c10_cuda"},
                                               {"c10.dll", "c10"}})
            COMPARE_TEXT(library_stem(name), stem);
        QCOMPARE(cuda_major_of("cudart64_110.dll"), 11);
        QCOMPARE(symbol_affinity("curl_easy_init", "libcuda.so.1"), 0U);
    }
};

TRIAGE_TEST(TablesTest)

}  // namespace triage::test

#include "tables_test.moc"
