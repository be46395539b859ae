# The 17 ODDS datasets of PyOD's benchmark. Each member is a card named like odds_cardio.
# `source` is given where another dataset was made from the same original.
odds:
  url: https://raw.githubusercontent.com/yzhao062/pyod/34f7996effac700a5166d882d5e94c6e6078fae3/notebooks/data/
  citation: rayana2016odds
  members:
    arrhythmia:
      file: arrhythmia.mat
      sha256: "e4d47e499591ae31e5d7f0cd983367092353eac240f48e14c9b36457edb3460d"
      rows: 452
      features: 274
      outliers: 66
    cardio:
      file: cardio.mat
      sha256: "5e568b6a73711012c481fa6cc984ab9c68e9a4fa44d6aeb3b43efa381c3f695b"
      rows: 1831
      features: 21
      outliers: 176
      source: UCI Cardiotocography
    glass:
      file: glass.mat
      sha256: "2c506e6e1e2ca1e82a905d10a90773151ff812c4bd969c71a12db5b2bb6e7921"
      rows: 214
      features: 9
      outliers: 9
      source: UCI Glass Identification
    ionosphere:
      file: ionosphere.mat
      sha256: "8ac5dfa6f47db4acdfe10615489b7f7dd015d79d5b381ce641e72baca3cfefb0"
      rows: 351
      features: 33
      outliers: 126
      source: UCI Ionosphere
    letter:
      file: letter.mat
      sha256: "f4a229b0e2a6b0c9157ce27fa760bcbac0f948cd690b2f5d51c120e5450f2195"
      rows: 1600
      features: 32
      outliers: 100
      source: UCI Letter Recognition
    lympho:
      file: lympho.mat
      sha256: "031b907ecb50347720b08b38f8139d05635adeca9335a064d89d5569c27a5834"
      rows: 148
      features: 18
      outliers: 6
      source: UCI Lymphography
    mnist:
      file: mnist.mat
      sha256: "9479e221f236684c09f3e11c7ad124725d34ecd301b9450425e8b113368413a6"
      rows: 7603
      features: 100
      outliers: 700
      source: MNIST
    musk:
      file: musk.mat
      sha256: "50bbf414caceb66cfe6f6b1eb7c1ff7c6eb1e6d87173f7bb597ba55cd3dc5493"
      rows: 3062
      features: 166
      outliers: 97
      source: UCI Musk
    optdigits:
      file: optdigits.mat
      sha256: "30c664cd6f3740a173277a27cd1028d471b06f0835a9902c9712749cec58c1c4"
      rows: 5216
      features: 64
      outliers: 150
      source: UCI Optical Recognition of Handwritten Digits
    pendigits:
      file: pendigits.mat
      sha256: "7bc32ac83b3d583443acea8b1342a54aaa59eaedb9996af405322f473f3c22bc"
      rows: 6870
      features: 16
      outliers: 156
      source: UCI Pen-Based Recognition of Handwritten Digits
    pima:
      file: pima.mat
      sha256: "b6a5be8d548b9293d6958beceb1c77055591714d25d40d957eba87808456468f"
      rows: 768
      features: 8
      outliers: 268
      source: Pima Indians Diabetes
    satellite:
      file: satellite.mat
      sha256: "6feac3112b9c14e1c3e60afc437f2f3d29dc1000119c9f950c628078778d6aa0"
      rows: 6435
      features: 36
      outliers: 2036
      source: UCI Statlog (Landsat Satellite)
    satimage-2:
      file: satimage-2.mat
      sha256: "95c37a07cea2cb201f6900d14f521510e10b6b2f0074c06ac46d3157440ec67b"
      rows: 5803
      features: 36
      outliers: 71
      source: UCI Statlog (Landsat Satellite)
    shuttle:
      file: shuttle.mat
      sha256: "b6e396c92354d5dcf5036901e36dc58e2913f2d1a5e138c35a2bedf9c69db899"
      rows: 49097
      features: 9
      outliers: 3511
      source: UCI Statlog (Shuttle)
    vertebral:
      file: vertebral.mat
      sha256: "84b50b055f118f54b5c976650ccd284ab7c1adee822f8b3eb517c7e2c890d15e"
      rows: 240
      features: 6
      outliers: 30
      source: UCI Vertebral Column
    vowels:
      file: vowels.mat
      sha256: "51d5397bad1ceeda22b7cd44fd58125c5d603c9c2edb53aa59933330e259ac7b"
      rows: 1456
      features: 12
      outliers: 50
      source: UCI Japanese Vowels
    wbc:
      file: wbc.mat
      sha256: "afe6b26953cc196b9a480318c903e0edef22529c2f61bd02082438c6e70630a7"
      rows: 378
      features: 30
      outliers: 21
      source: UCI Breast Cancer Wisconsin (Diagnostic)
