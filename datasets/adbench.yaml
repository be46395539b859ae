# ADBench's 47 classical datasets. Each member is a card named like adbench_cardio.
# `source` is given where another dataset was made from the same original.
# The four members without a SHA-256 are checked by their counts alone.
adbench:
  url: https://raw.githubusercontent.com/Minqi824/ADBench/3dac8221081e190f157d78e93bfa8867f90d0965/adbench/datasets/Classical/
  citation: han2022adbench
  members:
    aloi:
      file: 1_ALOI.npz
      sha256: "792d0b5bd1147bfc9574a1974f157b39fbd4cbed8ecd04cf983fd554498ed477"
      rows: 49534
      features: 27
      outliers: 1508
    annthyroid:
      file: 2_annthyroid.npz
      sha256: "e738f7c58a8740d2c4aac4c71ff49ce5e1d1aa16f44178135fc9c09df05fad1b"
      rows: 7200
      features: 6
      outliers: 534
      source: UCI Thyroid Disease
    backdoor:
      file: 3_backdoor.npz
      rows: 95329
      features: 196
      outliers: 2329
    breastw:
      file: 4_breastw.npz
      sha256: "4f37ce07dbc25ddad8178fdc6d664ab46d2d0000ee28c2787c3c7ff3c03ef9f6"
      rows: 683
      features: 9
      outliers: 239
      source: UCI Breast Cancer Wisconsin (Original)
    campaign:
      file: 5_campaign.npz
      sha256: "74dd4d0072d6c6f1aabab63bc102f9633454f32bb936fa9bcfbd38f9f2386bcd"
      rows: 41188
      features: 62
      outliers: 4640
    cardio:
      file: 6_cardio.npz
      sha256: "bc5009bde6930b4d298b594f31b34485a9a17210cff0e8fb00a8c3068b885a2d"
      rows: 1831
      features: 21
      outliers: 176
      source: UCI Cardiotocography
    cardiotocography:
      file: 7_Cardiotocography.npz
      sha256: "5ae84910430f05923e11b6f537243263977c9136949dabd891e3570aeec51e29"
      rows: 2114
      features: 21
      outliers: 466
      source: UCI Cardiotocography
    celeba:
      file: 8_celeba.npz
      sha256: "1cadfdea14cd8d240eca715a70c09c88af8621d086a7478c63f602d97adef0b5"
      rows: 202599
      features: 39
      outliers: 4547
    census:
      file: 9_census.npz
      rows: 299285
      features: 500
      outliers: 18568
    cover:
      file: 10_cover.npz
      sha256: "945a097c3542ae81a551bf1c06dcad78a755d94f84fcaf1d60687e42d1a656df"
      rows: 286048
      features: 10
      outliers: 2747
    donors:
      file: 11_donors.npz
      sha256: "5824ec854465f2763b4bfe3da1ae9f25ed5433b5c6e265d42e37da4f82a58679"
      rows: 619326
      features: 10
      outliers: 36710
    fault:
      file: 12_fault.npz
      sha256: "ec27301f9a4cf7c5d8b22c360cf37ddb043b7fb062465723dfd8b34e2771e5dd"
      rows: 1941
      features: 27
      outliers: 673
    fraud:
      file: 13_fraud.npz
      rows: 284807
      features: 29
      outliers: 492
    glass:
      file: 14_glass.npz
      sha256: "aa7a8db1d475ba01a10488af454bc15220a3d5951b010b03b7020567d8152cdc"
      rows: 214
      features: 7
      outliers: 9
      source: UCI Glass Identification
    hepatitis:
      file: 15_Hepatitis.npz
      sha256: "4a87a2f7d8013e5bfde63294fae61ec7a612322de72f338a7f9491749025ad98"
      rows: 80
      features: 19
      outliers: 13
    http:
      file: 16_http.npz
      sha256: "9d98710091551587f4740cfc851a6b064fff6319a337c2dc77ee6da4bcc2e02c"
      rows: 567498
      features: 3
      outliers: 2211
      source: KDD Cup 1999
    internetads:
      file: 17_InternetAds.npz
      sha256: "bdd8ad5cf5bf2cb96cba53dde30d522d0f6a279083a8e2bc7efbac5981b04385"
      rows: 1966
      features: 1555
      outliers: 368
    ionosphere:
      file: 18_Ionosphere.npz
      sha256: "bca46cb0cfd1bf9ddef6cde5ad2215d54fb0189508d0d4c4eb98e788cad69001"
      rows: 351
      features: 32
      outliers: 126
      source: UCI Ionosphere
    landsat:
      file: 19_landsat.npz
      sha256: "ba17e2158c07469597b89db49d3982c874c6b713ff6670721ddc88969da77987"
      rows: 6435
      features: 36
      outliers: 1333
      source: UCI Statlog (Landsat Satellite)
    letter:
      file: 20_letter.npz
      sha256: "f986d3da80cf1fa2aea83a5ebe73b7d4800e0d4c01fdd1ae074b58d20f10d039"
      rows: 1600
      features: 32
      outliers: 100
      source: UCI Letter Recognition
    lymphography:
      file: 21_Lymphography.npz
      sha256: "dad977b04f4ea65b78ccd0e9f76b45175bad605165b37e63f3cc177845e67037"
      rows: 148
      features: 18
      outliers: 6
      source: UCI Lymphography
    magic_gamma:
      file: 22_magic.gamma.npz
      sha256: "0be375984d7af9ea7a63b12206c240840d8b7daa3607021c5fb8756407dd86f1"
      rows: 19020
      features: 10
      outliers: 6688
    mammography:
      file: 23_mammography.npz
      sha256: "a0308ac9712d78321073b1c2dc98dc37665c0f35c1cc33019416fe8f8d7de7ea"
      rows: 11183
      features: 6
      outliers: 260
    mnist:
      file: 24_mnist.npz
      sha256: "be7706272325fdd3592c1be555ae1a82f916a2f8545f4f8cbaa548ab102cc44c"
      rows: 7603
      features: 100
      outliers: 700
      source: MNIST
    musk:
      file: 25_musk.npz
      sha256: "2ed3f4392197b76a1e59116ff880c7720a4b026cf4842073a53b56fdea265017"
      rows: 3062
      features: 166
      outliers: 97
      source: UCI Musk
    optdigits:
      file: 26_optdigits.npz
      sha256: "60de17a375a278ba220a7849727d998aa02b5e2f9fd17732a004bba28de4656e"
      rows: 5216
      features: 64
      outliers: 150
      source: UCI Optical Recognition of Handwritten Digits
    pageblocks:
      file: 27_PageBlocks.npz
      sha256: "10a9b4d5bb5d3b9083caab4c4062f665610eada703c3d927bf7c34b1f2d0d223"
      rows: 5393
      features: 10
      outliers: 510
    pendigits:
      file: 28_pendigits.npz
      sha256: "c4936b89dcdad59d303020e492f763a0f54170080d787c77497609acbb9c2d79"
      rows: 6870
      features: 16
      outliers: 156
      source: UCI Pen-Based Recognition of Handwritten Digits
    pima:
      file: 29_Pima.npz
      sha256: "215454bb263a2f040945c9ea7bd7f06f1e89a61a3143bdb6f196e3887e801a7d"
      rows: 768
      features: 8
      outliers: 268
      source: Pima Indians Diabetes
    satellite:
      file: 30_satellite.npz
      sha256: "1f048f5686f1b8c16a227fdfa3c81a62cd9a92715714a6b24c69b1c5ad96b46e"
      rows: 6435
      features: 36
      outliers: 2036
      source: UCI Statlog (Landsat Satellite)
    satimage-2:
      file: 31_satimage-2.npz
      sha256: "1b056e357f801b8b20c3f380a30224a3c4088d7ed764ec5a24828dc9b1918d6f"
      rows: 5803
      features: 36
      outliers: 71
      source: UCI Statlog (Landsat Satellite)
    shuttle:
      file: 32_shuttle.npz
      sha256: "26900b0f6be45d9ddb7a402c9b2f956ceda42d23a8ca4cf4406b8bc1352823d1"
      rows: 49097
      features: 9
      outliers: 3511
      source: UCI Statlog (Shuttle)
    skin:
      file: 33_skin.npz
      sha256: "d02aa01ffc1b6bf2b8b1ac250c90e8a8eacd0cefc962940ed5cc4bf5deac9c95"
      rows: 245057
      features: 3
      outliers: 50859
    smtp:
      file: 34_smtp.npz
      sha256: "d2569fc9bc12115419e3f5b37d19921e10e6c26e5ad1e61064cfb0fbc402dfdd"
      rows: 95156
      features: 3
      outliers: 30
      source: KDD Cup 1999
    spambase:
      file: 35_SpamBase.npz
      sha256: "d0c46c7928e43f6496bcd06e09de0b70f6bc8143792dfa0a43f450263d254e9b"
      rows: 4207
      features: 57
      outliers: 1679
      source: UCI Spambase
    speech:
      file: 36_speech.npz
      rows: 3686
      features: 400
      outliers: 61
    stamps:
      file: 37_Stamps.npz
      sha256: "99fe739447284f613fa54bf2dccdb51c5120175ce6260adec6dad77576c42509"
      rows: 340
      features: 9
      outliers: 31
    thyroid:
      file: 38_thyroid.npz
      sha256: "8de161b3f235b7647bb0b39a836d983ff61d67bf234edac461da2d71e889cb87"
      rows: 3772
      features: 6
      outliers: 93
      source: UCI Thyroid Disease
    vertebral:
      file: 39_vertebral.npz
      sha256: "0816286f92b96fe6867664a41a031ac7228dcfbf1a5feefe50ca3883b2e9073d"
      rows: 240
      features: 6
      outliers: 30
      source: UCI Vertebral Column
    vowels:
      file: 40_vowels.npz
      sha256: "4bfc4244d1c882773bbbc50d4a5db5e52276e53506e46b2d45e02d074cfcb1b6"
      rows: 1456
      features: 12
      outliers: 50
      source: UCI Japanese Vowels
    waveform:
      file: 41_Waveform.npz
      sha256: "6c9d867337ad1a2f8372c1d27f4c032f0401237e2041b7c45f00de8d319ff30f"
      rows: 3443
      features: 21
      outliers: 100
    wbc:
      file: 42_WBC.npz
      sha256: "650f9dcb129248f67a291be0974f533ef259fcbde50fce5c8ad2a1cb2652d03b"
      rows: 223
      features: 9
      outliers: 10
      source: UCI Breast Cancer Wisconsin (Original)
    wdbc:
      file: 43_WDBC.npz
      sha256: "78d4606a1ab516f5b60b00c196497f3bbd6bd5e4548fd04cf5f2475209b34b85"
      rows: 367
      features: 30
      outliers: 10
      source: UCI Breast Cancer Wisconsin (Diagnostic)
    wilt:
      file: 44_Wilt.npz
      sha256: "c70b72aa611ec87b20efb400943ef3ce4f8bf7aa58fcef825fbd28cc5cee3cc9"
      rows: 4819
      features: 5
      outliers: 257
    wine:
      file: 45_wine.npz
      sha256: "d5ad8965d92cc57122fe1e6572bb301adbaf795b3e166d187ae00a704d8f6e20"
      rows: 129
      features: 13
      outliers: 10
      source: UCI Wine
    wpbc:
      file: 46_WPBC.npz
      sha256: "68a6d67242643855713bcdad07d89ecc472bd00000dccc17ba87916eb2693d19"
      rows: 198
      features: 33
      outliers: 47
    yeast:
      file: 47_yeast.npz
      sha256: "bbb15c873d78a4f6a589f46d0f75814595e2282d2ae7ce7779c750f276c3770d"
      rows: 1484
      features: 8
      outliers: 507
